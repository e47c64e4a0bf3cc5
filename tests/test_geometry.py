import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from xnavdp.geometry import Pose, distance_along, points_along, rigid

ANGLES = st.floats(-3.1, 3.1)
CORNER = np.array([(0.0, 0.0), (2.0, 0.0), (2.0, 1.0)])


def test_a_robot_facing_north_has_west_on_its_left():
    assert Pose(1, 2, math.pi / 2).to_local(np.array([0.0, 5.0])) == pytest.approx([3, 1])


@given(ANGLES, ANGLES, ANGLES)
def test_rigid_is_roll_then_pitch_then_yaw(roll, pitch, yaw):
    expected = Rotation.from_euler("xyz", (roll, pitch, yaw)).as_matrix()
    assert rigid((0, 0, 0), roll, pitch, yaw)[:3, :3] == pytest.approx(expected, abs=1e-12)


def test_places_on_a_polyline():
    assert distance_along(CORNER, np.array([2.3, 0.4])) == pytest.approx(2.4)
    assert points_along(CORNER, np.array([0.5, 2.5, 9])).tolist() == [[0.5, 0], [2, 0.5], [2, 1]]
