"""The set-up's own logic. A real set-up from nothing is what starts every CI run."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_missing_compiler_is_named_with_the_line_that_installs_it(tmp_path):
    for name in ("run", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ["bash", "cat", "dirname", "find", "flock", "mkdir", "readlink", "touch", "uname"]:
        (tools / name).symlink_to(shutil.which(name))
    demo = partial(subprocess.run, [tmp_path / "run", "demo"], env={"PATH": str(tools)})
    assert b"need a Python from 3.10 to 3.14" in demo(capture_output=True).stderr
    (tools / f"python3.{sys.version_info.minor}").symlink_to(os.path.realpath(sys.executable))
    done = demo(capture_output=True)
    assert done.returncode == 2
    assert b"sudo apt install g++ make cmake" in done.stderr


def test_a_step_is_repeated_only_if_it_was_cut_short_or_its_input_changed(tmp_path):
    (tmp_path / "stamps").mkdir()
    script = f"""set -euo pipefail; source {ROOT}/scripts/environment.sh; venv=. log=log
        work() {{ echo tried; test -f works; echo finished; }}; step work input"""

    def run(content):
        (tmp_path / "input").write_text(content)
        return subprocess.run(["bash", "-c", script], cwd=tmp_path).returncode

    assert run("a") == 2
    (tmp_path / "works").touch()
    assert [run("a"), run("a"), run("b")] == [0, 0, 0]
    assert (tmp_path / "log").read_text().split() == ["tried"] + ["tried", "finished"] * 2
