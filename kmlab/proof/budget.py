"""Effort is counted in work, never by the clock, so that a seed always gives the same proof."""

from itertools import count

from ..engine.progress import with_progress


class Budget:
    """The work that is left. A unit is about a nanosecond of one core."""

    def __init__(self, work: float) -> None:
        self.left = work
        self._progress = with_progress(count(), "proof", "steps")

    def spend(self, work: float) -> None:
        self.left -= work
        next(self._progress)
