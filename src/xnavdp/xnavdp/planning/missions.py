"""What a user asks for: one goal, several in a row, or none."""

from collections.abc import Callable
from dataclasses import dataclass, field

from xnavdp.planning.goal_frames import Place
from xnavdp.planning.goals import GoalStatus, Outcome

MAX_PLACES = 1000


@dataclass(eq=False)
class Mission:
    places: list[Place]
    explores: bool = False
    passes_through: bool = False  # stops only at the last place
    skips_unreachable: bool = False
    laps_left: int = 0  # after this one
    index: int = 0
    on_end: Callable[[], None] = lambda: None
    outcome: Outcome = Outcome.ACTIVE
    reason: str = ""
    missed: dict[int, str] = field(default_factory=dict)  # why, by index

    @property
    def is_passing(self) -> bool:
        return self.passes_through and self.index < len(self.places) - 1

    def fault(self) -> str:
        if not (self.explores or 0 < len(self.places) <= MAX_PLACES):
            return f"there must be 1 to {MAX_PLACES} poses (got {len(self.places)})"
        if self.places and self.index >= len(self.places):
            return f"goal_index is {self.index}, but there are {len(self.places)} poses"
        return ""

    def note(self, status: GoalStatus) -> None:
        """One goal has ended: go on to the next place, or end with it."""
        if status.unreachable and self.skips_unreachable:
            self.missed[self.index] = status.reason
        elif status.outcome is not Outcome.ARRIVED:
            return self.end(status.outcome, status.reason)
        if self.index < len(self.places) - 1:
            self.index += 1
        elif self.laps_left and len(self.missed) < len(self.places):
            self.index, self.laps_left = 0, self.laps_left - 1
        elif self.missed and len(self.missed) == len(self.places):
            self.end(Outcome.FAILED, status.reason)
        else:
            self.end(Outcome.ARRIVED, status.reason)

    def end(self, outcome: Outcome, reason: str) -> None:
        if self.outcome is Outcome.ACTIVE:
            self.outcome, self.reason = outcome, reason
            self.on_end()
