import numpy as np
import pytest

from worlds import ahead, hall, spawned
from xnavdp.doctor.camera import examine_mount, examine_readings
from xnavdp.doctor.timing import Arrival, examine_clocks, examine_rate
from xnavdp.geometry import Pose
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pipeline import DepthFrame
from xnavdp.ros.messages import header, image_message


def mounted(robot, height=0.625, tilt=10):
    camera = robot.camera.model_copy(update={"position": (0.286, 0, height), "tilt_deg": tilt})
    return robot.model_copy(update={"camera": camera})


def findings(true, said, scale=1.0, wall=None):
    scene = hall()
    scene.add_slab(ahead(wall or 2.5, 0.8), 0.4, 6.0 if wall else 1.0, top=1.5)
    (frame,) = spawned(true, scene)[0].render(320)
    seen = DepthFrame(0.0, frame.depth * scale, frame.intrinsics, said.camera.mount)
    return {one.subject: one for one in examine_mount(seen, said, Odometry(0.0, Pose()))}


def test_a_true_mount_is_confirmed(dingo):
    found = findings(dingo, dingo)
    assert found["mount"].text == "sees the floor from 0.8 m to the horizon"
    assert found["floor"].level == "ok" and "0.64 m up, 10.0° down" in found["floor"].text


@pytest.mark.parametrize(
    ("true", "options", "says"),
    [
        ({"height": 0.5}, {}, "it shows a camera 0.51 m up"),
        ({"tilt": 15}, {}, "0.64 m up, 15.0° down"),
        ({}, {"scale": 5.0}, "is 5 times as far as the mount says, so depth is at the wrong scale"),
        ({}, {"wall": 0.9}, "none is in view"),
    ],
)
def test_a_floor_that_is_not_where_the_mount_says(dingo, true, options, says):
    floor = findings(mounted(dingo, **true), dingo, **options)["floor"]
    assert floor.level == "FAULT" and says in floor.text and floor.remedy


def test_a_mount_that_sees_too_little_floor(dingo):
    robot = mounted(dingo, tilt=-10)
    found = findings(robot, robot)
    assert "sees the floor only from 1.86 m" in found["mount"].text and found["floor"].level == "ok"


@pytest.mark.parametrize(
    ("value", "encoding", "says"),
    [
        (np.float32(1500), "32FC1", "wrong scale: its median is 1500 m"),
        (np.uint16(2), "16UC1", "wrong scale: its median is 0.002 m"),
        (np.uint16(65535), "16UC1", "all holes"),
        (np.float32(np.inf), "32FC1", "all holes"),
        (np.uint16(1500), "16UC1", "16x9 16UC1, 0% holes"),
    ],
)
def test_readings(value, encoding, says):
    image = image_message(header(0, ""), np.full((9, 16), value), encoding)
    assert says in examine_readings(image).text


def stream(age, rate=10):
    return [Arrival(1000 + tick / rate - age, 1000 + tick / rate) for tick in range(8)]


@pytest.mark.parametrize(
    ("depth_age", "odometry_age", "levels"),
    [
        (0.06, 0.01, ["ok"]),
        (2.0, 0.01, ["FAULT"]),
        (0.06, 300, ["warning"]),
        (-2.0, -2.0, ["ok", "FAULT"]),
    ],
)
def test_clocks(depth_age, odometry_age, levels):
    found = examine_clocks(stream(depth_age), stream(odometry_age), stamps_commands=True)
    assert [one.level for one in found] == levels


def test_rates():
    assert examine_rate("depth", "/d", stream(0), 5).text == "/d at 10 Hz"
    assert "2.0 Hz; 5 Hz is needed" in examine_rate("depth", "/d", stream(0, 2), 5).text
    frozen = [one._replace(stamp=7.0) for one in stream(0)]
    assert "does not advance" in examine_rate("depth", "/d", frozen, 5).text
