import math

import pytest

from xnavdp.geometry import STILL, Velocity
from xnavdp.robots.driver import Driver
from xnavdp.settings import DriverSettings


@pytest.fixture
def driver(dingo):
    return Driver(dingo, DriverSettings())


def test_it_is_silent_while_idle(driver):
    driver.add_command(STILL, 0.0)
    assert driver.output(0.0) is None


@pytest.mark.parametrize(
    ("asked", "sent"), [((9, -9), (0.5, -1.0)), ((-9, 9), (-0.25, 1.0)), ((math.nan, 1), (0, 0))]
)
def test_commands_are_limited(driver, asked, sent):
    driver.add_command(Velocity(0.1, 0), 0.0)
    driver.output(0.0)
    driver.add_command(Velocity(*asked), 0.04)
    assert driver.output(0.04) == sent


@pytest.mark.parametrize(
    "then", [10.3, 60.0, 0.1], ids=["on time", "after a stall", "clock set back"]
)
def test_the_watchdog_stops_the_robot_for_half_a_second_and_then_falls_silent(driver, then):
    driver.add_command(Velocity(0.4, 0), 10.0)
    assert driver.output(10.2) == (0.4, 0)
    assert [driver.output(then + 0.04 * tick) for tick in range(15)] == [STILL] * 13 + [None] * 2
