import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from xnavdp.policy.full.synthetic import synthetic_checkpoint
from xnavdp.policy.loading import load_policy
from xnavdp.settings import RobotSettings

# Never domain 0, where real robots live, and never off this machine.
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `-n 2 --dist loadgroup`, the tests that run in real time keep a core to themselves."""
    for item in items:
        is_live = item.path.parent.name == "ros" or item.path.name == "test_mujoco.py"
        item.add_marker(pytest.mark.xdist_group("live" if is_live else "computing"))


def pytest_runtest_setup(item):
    if item.nodeid.endswith("@computing"):
        os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), 10))
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.set_num_threads(1)


@pytest.fixture(scope="session")
def dingo():
    return RobotSettings(robot="dingo").load()


@pytest.fixture(scope="session")
def policy():
    return load_policy("compact")


@pytest.fixture(scope="session")
def outside_data():
    if "XNAVDP_TEST_DATA" not in os.environ:
        pytest.skip("XNAVDP_TEST_DATA is not set")
    return Path(os.environ["XNAVDP_TEST_DATA"])


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def x_navdp_file(tmp_path_factory):
    yield from synthetic_file("x-navdp", tmp_path_factory.mktemp("authors"))


@pytest.fixture(scope="session")
def navdp_file(tmp_path_factory):
    yield from synthetic_file("navdp", tmp_path_factory.mktemp("authors"))


def synthetic_file(kind, folder):
    """Shaped as the published file is, and as large."""
    path = folder / f"{kind}.ckpt"
    torch.save(synthetic_checkpoint(kind).tensors, path)
    yield path
    path.unlink()
