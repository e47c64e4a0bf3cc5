"""The rules by which an episode is judged, and the summary of many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xnavdp.geometry import Array
from xnavdp.sim.interface import State
from xnavdp.sim.scene import Scene

TIME_LIMIT = 122.0
ARRIVAL_DISTANCE = 0.5
ARRIVAL_SPEED = 0.25
FELL = "fell over"

_Z95 = 1.959964


@dataclass(frozen=True)
class Result:
    scene: str
    success: bool
    contact: bool
    reason: str
    seconds: float
    travelled: float
    shortest: float
    swerving: float = 0.0  # the root mean square of the turn's acceleration
    picture: str = ""  # of a failure or a contact

    @property
    def spl(self) -> float:
        return self.success * self.shortest / max(self.shortest, self.travelled)


def arrival_fault(scene: Scene, state: State, goal: Array, height: float) -> str:
    """Why an announced arrival does not count; empty if it does."""
    distance = math.dist(state.pose[:2], goal)
    if distance > ARRIVAL_DISTANCE:
        return f"announced arrival {distance:.2f} m from the goal"
    if abs(state.velocity.forward) >= ARRIVAL_SPEED:
        return f"announced arrival at {state.velocity.forward:.2f} m/s"
    if (scene.bottom[scene.along(state.pose.xy, goal)] < height).any():
        return "announced arrival with a wall in between"
    return ""


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a rate."""
    centre = count + _Z95**2 / 2
    spread = _Z95 * math.sqrt(count * (total - count) / total + _Z95**2 / 4)
    whole = total + _Z95**2
    return max(centre - spread, 0) / whole, min((centre + spread) / whole, 1)


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    total = len(results)
    counts = {
        "success_rate": sum(result.success for result in results),
        "clean_success_rate": sum(result.success and not result.contact for result in results),
        "contact_rate": sum(result.contact for result in results),
    }
    spls = np.array([result.spl for result in results])
    arrived = [result for result in results if result.success]
    spl = float(spls.mean())
    spread = _Z95 * float(spls.std(ddof=1)) / math.sqrt(total) if total > 1 else 1.0
    return {
        "episodes": total,
        **{name: count / total for name, count in counts.items()},
        "spl": spl,
        "seconds_to_goal": float(np.mean([one.seconds for one in arrived])) if arrived else None,
        "swerving": float(np.mean([result.swerving for result in results])),
        "falls": sum(result.reason == FELL for result in results),
        "intervals_95": {
            **{name: wilson_interval(count, total) for name, count in counts.items()},
            "spl": (max(spl - spread, 0.0), min(spl + spread, 1.0)),
        },
    }
