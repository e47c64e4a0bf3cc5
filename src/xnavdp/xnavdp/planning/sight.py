"""The planner's pictures, for a policy that reads colour: each with the pose at its capture."""

from collections.abc import Callable
from typing import NamedTuple

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.perception.clocks import CameraClock
from xnavdp.perception.odometry import Odometry, OdometryHistory
from xnavdp.perception.pictures import History, Picture, extended

MAX_LEAD = 0.2  # how far a picture may be ahead of the newest odometry, in seconds


class View(NamedTuple):
    stamp: float
    mount: Array  # the optical frame in the base frame
    images: Callable[[], tuple[Array, Array]]  # colour and depth, decoded only if they are used


Camera = Callable[[], View]  # gives the newest view, or refuses with the cause


def no_camera() -> View:
    raise Refusal("no colour image")


class Sight:
    def __init__(self) -> None:
        self._odometry, self._clock = OdometryHistory(), CameraClock()
        self._history: History = ()

    def add_odometry(self, odometry: Odometry) -> None:
        self._odometry.add(odometry)
        self._clock.note_odometry(odometry.stamp)

    def note_arrival(self, stamp: float) -> None:
        """Of each picture, used or not."""
        self._clock.note_frame(stamp)

    def forget(self) -> None:
        self._history = ()

    def add(self, view: View) -> History:
        latest, stamp = self._odometry.latest, view.stamp + self._clock.offset
        just_ahead = latest and 0 < stamp - latest.stamp <= MAX_LEAD
        if (odometry := latest if just_ahead else self._odometry.at(stamp)) is None:
            raise Refusal("no odometry for the moment of the colour image")
        picture = Picture.of(stamp, odometry.pose, *view.images())
        self._history = extended(self._history, picture)
        return self._history
