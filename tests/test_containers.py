"""No engine builds them here, so they are linted and held to the route that is tested."""

import re
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()


def test_the_dockerfile_passes_hadolint():
    subprocess.run(["hadolint", ROOT / "docker/Dockerfile"], check=True)


def test_the_images_are_built_by_the_readmes_colcon_line():
    line = "src/xnavdp/run exec python -m colcon build"
    assert line in DOCKERFILE and line in (ROOT / "README.md").read_text()


def test_each_service_builds_a_stage_that_does_not_end_as_root():
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)$(.*?)(?=^FROM |\Z)", DOCKERFILE, re.M | re.S))
    services = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
    for service in services.values():
        users = re.findall(r"^USER (\S+)", stages[service["build"]["target"]], re.M)
        assert users[-1] == "${UID}"
