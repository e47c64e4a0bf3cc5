"""Rates and clocks."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from xnavdp.control.tracker import MAX_FRAME_AGE
from xnavdp.doctor.findings import Finding, fault, ok, warning
from xnavdp.perception.clocks import OTHER_CLOCK

COMMAND_LIFE = 0.4  # a Jazzy base drops a stamped command that seems 0.5 s old

_SYNC = "keep the computers in step with chrony, and give every node the same use_sim_time"


class Arrival(NamedTuple):
    stamp: float
    at: float  # on this computer's ROS clock


def examine_rate(subject: str, topic: str, arrivals: Sequence[Arrival], least: float) -> Finding:
    span = arrivals[-1].at - arrivals[0].at
    rate = (len(arrivals) - 1) / span if span > 0 else 0.0
    if rate < 0.9 * least:
        remedy = "raise its rate; over a network, use a smaller or a compressed image"
        return fault(subject, f"{topic} comes at {rate:.1f} Hz; {least:g} Hz is needed", remedy)
    if len(arrivals) > 1 and arrivals[0].stamp == arrivals[-1].stamp != 0:
        return fault(subject, f"the stamp on {topic} does not advance", "restart its driver")
    return ok(subject, f"{topic} at {rate:.0f} Hz")


def examine_clocks(
    depth: Sequence[Arrival], odometry: Sequence[Arrival], stamps_commands: bool
) -> Iterator[Finding]:
    depth_age, odometry_age = (
        median(one.at - one.stamp if one.stamp else 0.0 for one in stream)
        for stream in (depth, odometry)
    )
    behind = depth_age - odometry_age
    apart = f"depth is stamped {abs(behind):.2f} s {'before' if behind > 0 else 'after'} odometry"
    if not (depth[-1].stamp and odometry[-1].stamp):
        yield warning("clocks", "a stamp is zero, so arrival is used", "stamp it at its source")
    elif abs(behind) > OTHER_CLOCK:
        yield warning("clocks", f"disagree: {apart}, so they are paired as they arrive", _SYNC)
    elif abs(behind) > MAX_FRAME_AGE / 2:
        yield fault("clocks", f"disagree, or one stream is late: {apart}", _SYNC)
    else:
        yield ok("clocks", apart)
    if stamps_commands and odometry_age < -COMMAND_LIFE:
        text = f"this computer is {-odometry_age:.1f} s behind the base, which will drop commands"
        yield fault("clocks", text, _SYNC)
