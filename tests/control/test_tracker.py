import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worlds import floor_with, window
from xnavdp.control.guard import Guard
from xnavdp.control.sweep import Surroundings
from xnavdp.control.tracker import Tracker
from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.perception.grid import BLANK, DROP, FREE, HIDDEN, OBSTACLE, UNSEEN, Grid
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.plan import Plan
from xnavdp.settings import RobotSettings, TrackerSettings
from xnavdp.sim.motion import respond

DT = 0.04


def line(x, y=0.0):
    return np.linspace((0, 0), (x, y), 25)


def follow(
    robot, points, seconds=10.0, grid=None, reverse=False, pose=None, twist=True, **settings
):
    """Poses [n, 3], commands [n, 2] and the last reason, under one plan."""
    tracker = Tracker(robot, TrackerSettings(**{"max_plan_age": 30} | settings))
    tracker.set_plan(Plan(0.0, points, reverse), 0.0)
    grid, pose, velocity = grid or Grid.open_floor(), pose or Pose(), STILL
    poses, commands = [], []
    for now in np.arange(0, seconds, DT):
        tracker.add_odometry(Odometry(now, pose, velocity if twist else STILL), now)
        tracker.add_grid(replace(grid, stamp=now), now)
        command = tracker.step(now)
        velocity = respond(robot, velocity, command.velocity, DT)
        turn = velocity.turn * DT
        pose = pose.advanced(velocity.forward * DT, turn, -robot.footprint.pivot * turn)
        poses.append(pose)
        commands.append(command.velocity)
    return np.array(poses), np.array(commands), command.reason


def track(robot, *arguments, start=(0, 0, 0), **options):
    """As `follow`, but for the pivot, which is what is kept on the plan."""
    pivot = robot.footprint.pivot
    poses, *rest = follow(robot, *arguments, pose=Pose(*start).advanced(-pivot, 0), **options)
    return np.array([Pose(*pose).advanced(pivot, 0) for pose in poses]), *rest


@pytest.mark.parametrize("name", ["dingo", "go2", "g1"])
def test_it_holds_a_curve_and_stops_at_its_end(name):
    angles = np.linspace(0, 2.5, 25)
    arc = np.stack([np.sin(angles), 1 - np.cos(angles)], axis=1)
    poses, commands, _ = track(RobotSettings(robot=name).load(), arc)
    assert np.abs(np.hypot(poses[:, 0], poses[:, 1] - 1) - 1).max() < 0.04
    assert poses[-1, :2] == pytest.approx(arc[-1], abs=0.06)
    assert commands[:, 0].max() > 0.45
    assert not commands[-1].any()


@given(st.floats(-math.pi, math.pi), st.floats(0.4, 2.5))
def test_any_line_is_driven_within_the_limits(dingo, bearing, length):
    end = (length * math.cos(bearing), length * math.sin(bearing))
    poses, commands, _ = track(dingo, line(*end), 11, guard=False)
    assert poses[-1, :2] == pytest.approx(end, abs=0.08)
    assert ((commands >= (-1e-6, -1 - 1e-6)) & (commands <= (0.5 + 1e-6, 1 + 1e-6))).all()
    moving = commands[commands.any(axis=1)]
    allowed = np.array([1.0, 2.0]) * DT + 2 * np.array([0.01, 0.02])  # plus the dead band
    assert (np.abs(np.diff(moving, axis=0)) <= allowed + 1e-6).all()


def test_it_turns_on_the_spot_towards_a_path_behind(dingo):
    poses, _, _ = track(dingo, line(-2, 0.1))
    turning = poses[np.abs(poses[:, 2]) < 2.0]
    assert np.abs(turning[:, :2]).max() < 0.03


def test_it_reverses_when_the_plan_says_so(dingo):
    poses, commands, _ = track(dingo, line(-1), reverse=True)
    assert poses[-1] == pytest.approx((-1, 0, 0), abs=0.05)
    assert commands[:, 0].min() == pytest.approx(-0.25, abs=0.01)


def test_an_old_plan_is_joined_where_the_robot_now_is(dingo):
    poses, _, _ = track(dingo, line(3), start=(1.0, 0.15, 0.0))
    assert poses[:, 0].min() >= 1.0
    assert poses[-1, :2] == pytest.approx((3, 0), abs=0.05)


def test_a_stale_plan_stops_the_robot(dingo):
    _, commands, reason = follow(dingo, line(3), 3.2, max_plan_age=3)
    assert commands[70, 0] > 0.4
    assert (commands[-1].tolist(), reason) == ([0, 0], "the plan is stale")


@pytest.mark.parametrize(("silent", "reason"), [(0, "no odometry"), (1, "no fresh depth")])
def test_a_silent_sensor_stops_the_robot_within_half_a_second(dingo, silent, reason):
    tracker = Tracker(dingo, TrackerSettings())
    tracker.set_plan(Plan(0.0, line(3)), 0.0)
    times = [0.0 if sensor == silent else 0.45 for sensor in (0, 1)]
    tracker.add_odometry(Odometry(times[0], Pose()), times[0])
    tracker.add_grid(replace(Grid.open_floor(), stamp=times[1]), times[1])
    assert tracker.step(0.45) == (STILL, reason)


@pytest.mark.parametrize("hazard", [OBSTACLE, DROP, BLANK, HIDDEN])
@pytest.mark.parametrize(("name", "speed"), [("dingo", 0.5), ("dingo", 1.3), ("g1", 1.0)])
def test_the_guard_stops_short_of_what_the_plan_runs_into(name, speed, hazard):
    robot = RobotSettings(robot=name, max_speed=speed).load()
    grid = floor_with((3.0, 3.1), (-2, 2), hazard)
    nose = follow(robot, line(4.5), grid=grid)[0][:, 0].max() + robot.footprint.length / 2
    assert 2.8 < nose < 2.99


def test_the_guard_holds_when_odometry_reports_no_speed():
    robot = RobotSettings(max_speed=1.3).load()
    poses, _, _ = follow(robot, line(4.5), 20, floor_with((3.0, 3.1), (-2, 2)), twist=False)
    assert 2.8 < poses[:, 0].max() + robot.footprint.length / 2 < 2.99


def test_without_the_guard_it_does_not(dingo):
    assert follow(dingo, line(4), grid=floor_with((3, 3.1), (-2, 2)), guard=False)[0][-1, 0] > 3.5


def test_it_creeps_a_bounded_way_into_the_unseen(dingo):
    poses, commands, _ = follow(dingo, line(4), 25, floor_with((0.3, 5), (-5, 5), UNSEEN))
    assert commands[poses[:, 0] > 0.06, 0].max() <= 0.2
    assert poses[:, 0].max() == pytest.approx(2.0, abs=0.05)


def test_it_never_reverses_into_the_unseen(dingo):
    grid = floor_with((-5, -1.0), (-5, 5), UNSEEN)
    poses, _, _ = follow(dingo, line(-3), grid=grid, reverse=True)
    assert -1.07 < poses[:, 0].min() - dingo.footprint.length / 2 < -0.9


def test_with_its_nose_at_a_wall_it_makes_room_to_turn(dingo):
    poses, _, _ = track(dingo, line(-2, 0.5), 15, floor_with((0.25, 0.35), (-2, 2)))
    assert poses[-1, :2] == pytest.approx((-2, 0.5), abs=0.1)


def test_it_turns_on_the_spot_to_a_heading(dingo):
    tracker, pose, velocity = Tracker(dingo, TrackerSettings()), Pose(), STILL
    for now in np.arange(0, 5, DT):
        tracker.set_plan(Plan(now, np.zeros((1, 2)), heading=-2.5), now)
        tracker.add_odometry(Odometry(now, pose, velocity), now)
        tracker.add_grid(replace(Grid.open_floor(), stamp=now), now)
        velocity = respond(dingo, velocity, tracker.step(now).velocity, DT)
        pose = pose.advanced(velocity.forward * DT, velocity.turn * DT)
    assert pose == pytest.approx((0, 0, -2.5), abs=0.03)


def test_the_guard_knows_that_the_tail_swings_wide_of_an_offset_axle(dingo):
    """The tail sweeps 0.455 m about the axle; about the centre it would be 0.378 m."""
    grid = floor_with((-1, 1), (-0.5, -0.45))
    guard, pose, velocity, tails = Guard(dingo, TrackerSettings()), Pose(), STILL, []
    for _ in range(40):
        command = guard.limit(Velocity(0, 1), Surroundings(grid, pose, velocity, dingo), DT)
        velocity = respond(dingo, velocity, command.velocity, DT)
        pose = pose.advanced(0, velocity.turn * DT, -dingo.footprint.pivot * velocity.turn * DT)
        tails.append(pose.to_world(np.array([-0.2755, -0.2585]))[1])
    assert -0.44 < min(tails) < -0.38


def test_a_corner_that_cannot_be_looked_round_is_edged_past_in_the_end(dingo):
    grid = floor_with((1.0, 1.1), (-3, 3), HIDDEN)
    window(grid, (1.0, 1.1), (-0.3, 0.2))[:] = FREE
    poses, commands, _ = follow(dingo, line(3), 20, grid)
    assert poses[-1, 0] > 2.5 and poses[:100, 0].max() < 0.75
    assert commands[(poses[:, 0] > 0.72) & (poses[:, 0] < 1.0), 0].max() <= 0.2


def doorway(left, right):
    grid = floor_with((1.5, 1.6), (-3, 3))
    window(grid, (1.5, 1.6), (right, left))[:] = FREE
    return grid


def test_a_plan_that_grazes_a_door_frame_is_given_a_berth_without_slowing(dingo):
    poses, commands, _ = follow(dingo, line(3), 8, doorway(0.25, -0.65))
    in_door = abs(poses[:, 0] - 1.55) < 0.2
    assert poses[-1, 0] > 2.8 and poses[in_door, 1].max() < -0.05
    assert commands[in_door, 0].min() > 0.4


def test_a_body_that_meets_a_door_askew_is_manoeuvred_through(dingo):
    plan = np.linspace((1.0, 0.0), (3.0, 0.0), 25)
    poses, _, _ = follow(dingo, plan, 12, doorway(0.35, -0.35), pose=Pose(1.05, 0.25, 0.8))
    corners = np.array(
        [(x, y) for x in np.linspace(-0.2755, 0.2755, 12) for y in (-0.2585, 0.2585)]
    )
    swept = np.concatenate([Pose(*pose).to_world(corners) for pose in poses])
    assert poses[-1, 0] > 2.5 and abs(swept[abs(swept[:, 0] - 1.55) < 0.05, 1]).max() < 0.35


def test_getting_nowhere_it_steps_back_along_its_track_and_faces_the_place(dingo):
    poses, _, _ = follow(dingo, line(4), 19, floor_with((2.0, 2.1), (-2, 2)))
    farthest = poses[:, 0].argmax()
    x, y, yaw = poses[farthest:][poses[farthest:, 0].argmin()]
    assert 0.5 < poses[farthest, 0] - x < 1.3 and abs(y) < 0.15 and abs(yaw) < 0.3
