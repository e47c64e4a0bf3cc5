"""The planner's pictures, for a policy that reads colour: each with the pose at its capture."""

from collections.abc import Callable
from typing import NamedTuple

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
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
        self._odometry = OdometryHistory()
        self._history: History = ()

    def add_odometry(self, odometry: Odometry) -> None:
        self._odometry.add(odometry)

    def forget(self) -> None:
        self._history = ()

    def add(self, view: View) -> History:
        latest = self._odometry.latest
        just_ahead = latest and 0 < view.stamp - latest.stamp <= MAX_LEAD
        if (odometry := latest if just_ahead else self._odometry.at(view.stamp)) is None:
            raise Refusal("no odometry for the moment of the colour image")
        picture = Picture.of(view.stamp, odometry.pose, *view.images())
        self._history = extended(self._history, picture)
        return self._history
