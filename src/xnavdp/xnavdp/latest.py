"""The newest value of an input, which goes stale when no other follows it."""

import math
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Latest(Generic[Value]):
    def __init__(self, max_age: float) -> None:
        self._max_age = max_age
        self._value: Value | None = None
        self._received = -math.inf

    def set(self, value: Value | None, now: float) -> None:
        self._value, self._received = value, now

    def get(self, now: float) -> Value | None:
        """None if stale, or if the clock has since jumped back."""
        return self._value if 0 <= now - self._received <= self._max_age else None
