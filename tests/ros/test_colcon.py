"""A copy of the repository inside a workspace, as a ROS user has it."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from live import START_LIMIT, operating, started
from small_run import rounds_in, settings_file

ROOT = Path(__file__).parent.parent.parent
needs_launch = pytest.mark.skipif(
    not importlib.util.find_spec("launch_ros"), reason="needs launch_ros"
)
backends = pytest.mark.parametrize(
    "backend", ["builtin", pytest.param("isaac", marks=pytest.mark.isaac)]
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    pytest.importorskip("colcon_core")
    folder = tmp_path_factory.mktemp("workspace")
    skipped = shutil.ignore_patterns(".*", "runs", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder / "src" / "xnavdp", symlinks=True, ignore=skipped)
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=folder, check=True)
    return folder


def sourced(workspace, command):
    return ["bash", "-c", f"cd {workspace} && source install/setup.bash && exec {command}"]


def test_colcon_builds_both_packages_with_their_nodes_launch_files_and_weights(workspace):
    packages = {path.name for path in (workspace / "install").iterdir() if path.is_dir()}
    assert packages == {"xnavdp", "xnavdp_sim_bridge"}
    assert list(workspace.glob("install/*/share/xnavdp_sim_bridge/launch/train.launch.py"))
    installed = workspace / "install" / "xnavdp"
    assert (installed / "share/xnavdp/launch/dingo.launch.py").is_file()
    assert (installed / "lib/xnavdp/planner").is_file()
    script = "from xnavdp.policy.locations import *; print(locate_policy('compact'))"
    weights = subprocess.check_output(sourced(workspace, f'python -c "{script}"'), text=True)
    assert Path(weights.strip()).is_relative_to(installed)


@needs_launch
@backends
@pytest.mark.parametrize("robot", ["dingo", "go2", "g1"])
def test_ros2_launch_drives_to_a_goal_from_ros2_topic_pub(workspace, robot, backend, request):
    launch = f"ros2 launch xnavdp {robot}.launch.py rviz:=false backend:={backend}"
    position = "x: 3.5"
    if backend == "isaac":
        position = "x: 1.0, y: 0.7"  # on a CPU, its walkers are far slower than real time
        launch += f" locomotion:={request.getfixturevalue('outside_data')}/locomotion"
    goal = "'{header: {frame_id: odom}, pose: {position: {" + position + "}}}'"
    publish = f"ros2 topic pub --once /sim/goal_pose geometry_msgs/msg/PoseStamped {goal}"
    with started(*sourced(workspace, launch)), operating("sim") as operator:
        operator.until_ready()
        subprocess.run(sourced(workspace, publish), check=True, timeout=60)
        assert operator.until_ended() == "arrived"


@needs_launch
@backends
def test_ros2_launch_trains_through_the_bridge_and_ends(workspace, tmp_path, backend):
    arguments = f"out:={tmp_path}/run rounds:=3 settings:={settings_file(tmp_path)}"
    arguments += f" backend:={backend}"
    with started(
        *sourced(workspace, f"ros2 launch xnavdp_sim_bridge train.launch.py {arguments}")
    ) as launch:
        assert launch.wait(START_LIMIT) == 0
    assert rounds_in(tmp_path / "run") == 3
