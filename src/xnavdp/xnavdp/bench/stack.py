"""The deployed code in one process, on frames from scenes it was not tuned on."""

import time
from types import SimpleNamespace
from typing import NamedTuple

import casadi as ca
import numpy as np

from xnavdp.bench.measures import CAMERAS, Table, spread
from xnavdp.control.berth import OPEN_WATER
from xnavdp.control.mpc import Mpc, as_inputs, formulate
from xnavdp.control.reference import reference
from xnavdp.control.tracker import Tracker
from xnavdp.evaluation.suite import GENERATED, episode_of
from xnavdp.geometry import STILL, Array, Velocity
from xnavdp.perception.images import decode_depth
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pipeline import DepthFrame, Perception
from xnavdp.planning.plan import Plan
from xnavdp.planning.planner import Planner
from xnavdp.policy.loading import load_policy
from xnavdp.robots.description import Robot
from xnavdp.settings import PlannerSettings, RobotSettings, TrackerSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.generator import KINDS, Split
from xnavdp.sim.interface import Spawn

PERIOD = 1 / TrackerSettings().rate
TICKS_PER_PLAN = 5

_SEED = 1000


class _Moment(NamedTuple):
    """What the MPC was asked at one tick."""

    plan: Plan
    odometry: Odometry
    last: Velocity


def measure(seconds_per_scene: float = 12.0) -> Table:
    robot = RobotSettings().load()
    table: Table = {}
    moments: list[_Moment] = []
    tracker_times: list[float] = []
    for width, height in CAMERAS:
        camera = robot.camera.model_copy(update={"aspect": width / height})
        times: list[float] = []
        for index in range(len(KINDS)):
            drive = _Drive(robot.model_copy(update={"camera": camera}), index, width)
            drive.run(seconds_per_scene, times, tracker_times, moments)
        table[f"depth_to_plan_{width}x{height}"] = spread(times)
    table["tracker_step_with_guard"] = spread(tracker_times)
    return table | _time_mpc(robot, moments[: len(moments) // len(CAMERAS)])


class _Drive:
    """The start of one episode, with a stopwatch around each stage."""

    def __init__(self, robot: Robot, index: int, width: int) -> None:
        scene, episode = episode_of(GENERATED, robot, Split.REPORT, _SEED, index)
        self._robot, self._width = robot, width
        self._simulator = BuiltinSimulator()
        self._odometry = self._simulator.reset(
            0, Spawn(robot, scene, episode.start, index)
        ).odometry
        self._perception, self._tracker = Perception(robot), Tracker(robot, TrackerSettings())
        policy = load_policy("compact")
        self._planner = Planner(policy, robot, PlannerSettings(), lambda _: None)
        for part in (self._perception, self._planner, self._tracker):
            part.warm_up()
        self._planner.add_odometry(self._odometry, 0.0)
        self._planner.set_goal(tuple(episode.start.to_local(episode.goal)), 0.0)

    def run(
        self, seconds: float, plans: list[float], steps: list[float], moments: list[_Moment]
    ) -> None:
        plan, command = None, STILL
        for tick in range(round(seconds / PERIOD)):
            odometry, now = self._odometry, self._odometry.stamp
            self._perception.add_odometry(odometry)
            self._planner.add_odometry(odometry, now)
            self._tracker.add_odometry(odometry, now)
            if tick % TICKS_PER_PLAN == 0:
                plan = self._plan(now, plans)
                self._tracker.set_plan(plan, now)
            if plan is None:
                return
            moments.append(_Moment(plan, odometry, command))
            started = time.perf_counter()
            command = self._tracker.step(now).velocity
            steps.append(time.perf_counter() - started)
            self._odometry = self._simulator.step([command], PERIOD)[0].odometry

    def _plan(self, now: float, times: list[float]) -> Plan | None:
        """Timed from the bytes of a 16UC1 image to the chosen path."""
        (frame,) = self._simulator.render(self._width)
        height, width = frame.depth.shape
        data = np.rint(frame.depth * 1000).astype("<u2").tobytes()
        image = SimpleNamespace(
            height=height, width=width, encoding="16UC1", is_bigendian=0, step=2 * width, data=data
        )
        mount = self._robot.camera.mount
        started = time.perf_counter()
        depth = DepthFrame(now, decode_depth(image), frame.intrinsics, mount)
        grid = self._perception.add_depth(depth)
        decision = self._planner.add_grid(grid, now) if grid else None
        if grid is None or decision is None:
            return None
        times.append(time.perf_counter() - started)
        self._tracker.add_grid(grid, now)
        return decision.plan


class _Ipopt:
    """The same problem solved the usual way in CasADi, warm-started."""

    def __init__(self, robot: Robot) -> None:
        problem = formulate(robot, PERIOD)
        nlp = {
            "x": problem.controls,
            "p": problem.inputs,
            "f": ca.sumsqr(problem.residuals),
            "g": problem.changes,
        }
        ipopt = {"print_level": 0, "sb": "yes", "warm_start_init_point": "yes", "tol": 1e-4}
        options = {"print_time": False, "ipopt": {**ipopt, "mu_init": 1e-4}}
        self._solver = ca.nlpsol("ipopt", "ipopt", nlp, options)
        self._bounds = ca.Function("bounds", [problem.inputs], list(problem.bounds))
        self._arguments = {"lbg": -problem.max_changes, "ubg": problem.max_changes}

    def solve(self, inputs: Array) -> Array:
        lower, upper = self._bounds(inputs)
        found = self._solver(p=inputs, lbx=lower, ubx=upper, **self._arguments)
        self._arguments |= {"x0": found["x"], "lam_x0": found["lam_x"], "lam_g0": found["lam_g"]}
        return np.array(found["x"]).reshape(-1, 2)


def _time_mpc(robot: Robot, moments: list[_Moment]) -> Table:
    table: Table = {}
    commands = []
    solvers: dict[str, Mpc | _Ipopt] = {"mpc_step": Mpc(robot, PERIOD), "ipopt_step": _Ipopt(robot)}
    for name, solver in solvers.items():
        times, firsts = [], []
        for plan, odometry, last in moments:
            started = time.perf_counter()
            targets = reference(plan, odometry.pose, odometry.velocity, robot.limits)
            if targets is not None:
                inputs = as_inputs(targets, odometry.velocity, last, plan.reverse, OPEN_WATER)
                firsts.append(solver.solve(inputs)[0].copy())
                times.append(time.perf_counter() - started)
        table[name] = spread(times)
        commands.append(np.array(firsts))
    table["mpc_against_ipopt"] = {
        "times_faster": table["ipopt_step"]["median_ms"] / table["mpc_step"]["median_ms"],
        "mean_command_difference": float(np.abs(commands[0] - commands[1]).mean()),
    }
    return table
