"""The set-up's own logic. A real set-up from nothing is what starts every CI run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_missing_compiler_is_named_with_the_line_that_installs_it(tmp_path):
    shutil.copy(ROOT / "run", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ["bash", "cat", "dirname", "find", "flock", "mkdir", "readlink", "touch", "uname"]:
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    done = subprocess.run([tmp_path / "run", "demo"], env={"PATH": str(tools)}, capture_output=True)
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
