import json
import math

import numpy as np
import pytest

from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.robots.description import load_robot
from xnavdp.robots.interlock import ESTOP, EStop, Interlock
from xnavdp.robots.unitree import Speedometer, calls_for, is_in_use, posture_fault

GO2, G1 = (load_robot(name).unitree_settings() for name in ("go2", "g1"))


def sent(*arguments):
    return [(call.api, json.loads(call.parameter or "null")) for call in calls_for(*arguments)]


def test_the_requests():
    zero = (1008, {"x": 0, "y": 0, "z": 0})
    assert sent(Velocity(0.4, -0.2), True, GO2) == [(1008, {"x": 0.4, "y": 0, "z": -0.2})]
    assert sent(STILL, False, GO2) == [zero, (1003, None)]
    assert sent(STILL, True, GO2) == [zero]
    walk = {"velocity": [0.4, 0, -0.2], "duration": 0.4}
    assert sent(Velocity(0.4, -0.2), True, G1) == [(7105, walk)]


def test_posture_and_the_controller():
    assert not posture_fault(0, GO2, 0.3) and not posture_fault(501, G1)
    assert all(posture_fault(*case) for case in ((0, GO2, 0.08), (0, GO2, math.nan), (4, G1)))
    assert not is_in_use((0.01, -0.02), 0)
    assert is_in_use((0, math.nan), 0)


def test_speed_is_found_from_uneven_poses_across_the_angles_wrap():
    rng, meter, pose, now = np.random.default_rng(0), Speedometer(), Pose(30, -12, 3.0), 0.0
    for gap in rng.uniform(0.005, 0.04, 20):
        pose, now = pose.advanced(-0.3 * gap, 0.8 * gap), now + gap
        velocity = meter.add(pose, now)
    assert velocity == pytest.approx((-0.3, 0.8), abs=0.005)


def test_a_brief_estop_holds_until_the_goal_has_ended():
    interlock = Interlock()
    estop = EStop(interlock, timeout=3.0)
    estop.check(100.0)
    assert not interlock.reason, "one that was never heard is only a warning"
    estop.hear(True, 100.0)
    for now in (100.1, 102.0, 104.0):
        estop.hear(False, now)
    assert interlock.reason == ESTOP
    interlock.note_no_goal(104.0)
    assert not interlock.reason
