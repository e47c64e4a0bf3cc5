"""What holds in every simulator, for every robot."""

import numpy as np
import pytest

from simulators import simulator_for
from worlds import START, ahead, hall
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.geometry import STILL, Velocity
from xnavdp.settings import RobotSettings
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Material
from xnavdp_sim_bridge.isaac.process import IsaacProcess

WORLDS = ["builtin dingo", "mujoco dingo", "mujoco go2", "mujoco g1"]
WORLDS += [
    pytest.param(f"isaac {name}", marks=pytest.mark.isaac) for name in ("dingo", "go2", "g1")
]


@pytest.fixture(scope="module", params=WORLDS)
def world(request):
    backend, name = request.param.split()
    folder = "" if name == "dingo" else request.getfixturevalue("outside_data") / "locomotion"
    with simulator_for(backend, folder) as simulator:
        yield simulator, RobotSettings(robot=name).load()


def hold(simulator, command, seconds):
    return [simulator.step([Velocity(*command)], 0.04)[0] for _ in range(round(seconds / 0.04))]


def charge(simulator):
    """Straight ahead for 8 s. It steers, since the Go2's walking policy veers."""
    yaw = 0.0
    for _ in range(200):
        (state,) = simulator.step([Velocity(0.5, -yaw)], 0.04)
        yaw = state.pose.yaw
        yield state


def test_every_simulator_keeps_the_contract(world):
    simulator, robot = world
    scene = hall()
    scene.add_slab(ahead(2.05), 0.1, 6.0)
    scene.add_slab(ahead(1.95, -0.9), 0.1, 0.8, material=Material.DEPTHLESS)

    def seen_at(state):
        """The wall's distance from the start, by the depth image and odometry."""
        (frame,), lens = (frames := simulator.render(160, color=True)), frames[0].intrinsics
        rows, columns = np.nonzero(frame.depth)
        rays = np.stack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, 1 + 0 * rows])
        camera = state.odometry.base_transform(robot.base_height) @ robot.camera.mount
        x, y, z = camera[:3, :3] @ (rays * frame.depth[rows, columns]) + camera[:3, 3:]
        assert frame.color.shape == (90, 160, 3) and frame.color.any()
        assert not ((z > 0.15) & (z < 1.5) & (np.abs(y + 0.9) < 0.25)).any(), "no depth there"
        return np.median(x[z > 0.15])

    state = simulator.reset(0, Spawn(robot, scene, START, 0))
    assert (state.pose, state.odometry.pose, state.odometry.stamp) == (START, (0, 0, 0), 0)
    assert seen_at(state) == pytest.approx(2.0, abs=0.03)
    state = hold(simulator, (0.4, 0.3), 1.6)[-1]
    assert 0.3 < state.pose.yaw < 0.75 and 0.4 < state.pose.x - START.x < 0.7
    assert state.odometry.pose == pytest.approx(
        (*(state.pose.xy - START.xy), state.pose.yaw), abs=0.08
    )
    assert seen_at(state) == pytest.approx(2.0, abs=0.03) and not state.touching

    resting = hold(simulator, STILL, 8.0)
    assert resting[-1].pose == pytest.approx(resting[40].pose, abs=0.1)
    simulator.reset(0, Spawn(robot, scene, START, 0))
    bump = next(state for state in charge(simulator) if state.touching)
    assert bump.pose.x - START.x == pytest.approx(2.0 - robot.footprint.length / 2, abs=0.15)


def test_the_stack_takes_each_body_round_a_stairwell(world, policy):
    simulator, robot = world
    scene = hall()
    scene.add_pit(ahead(2.5), 1.5, 2.0, 1.0)
    episode = Episode(START, ahead(5.0).xy, 5.0)
    result, _ = run_episode(simulator, Stack(robot, policy), scene, episode)
    assert (result.reason, result.contact) == ("arrived", False)

    simulator.reset(0, Spawn(robot, scene, START, 0))
    blindly = charge(simulator)
    assert any(state.touching for state in blindly)
    # Isaac's pits are only seen: a robot over one is in contact, but does not drop.
    if robot.name == "g1" and not isinstance(simulator, IsaacProcess):
        assert any(state.fallen for state in blindly)
