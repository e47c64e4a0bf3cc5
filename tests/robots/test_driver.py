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


def test_the_watchdog_stops_the_robot_and_then_falls_silent(driver):
    driver.add_command(Velocity(0.4, 0), 10.0)
    assert [driver.output(now) for now in (10.2, 10.3, 10.6, 10.8)] == [
        (0.4, 0),
        STILL,
        STILL,
        None,
    ]


def test_after_the_clock_jumps_back_it_sends_a_stop_and_then_falls_silent(dingo):
    driver = Driver(dingo, DriverSettings())
    driver.add_command(Velocity(0.3, 0), 500.0)
    assert [driver.output(now) for now in (500.0, 0.1, 0.5, 0.7)] == [(0.3, 0), STILL, STILL, None]
