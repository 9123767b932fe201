"""Effort is counted in work, never by the clock, so that a seed always gives the same proof."""

from itertools import count

from ..engine.progress import with_progress

QUIET_WORK = 3e8  # so that a small proof shows no progress, even while its kernels compile


class Budget:
    """The work that is left. A unit is about a nanosecond of one core."""

    def __init__(self, work: float) -> None:
        self.left, self._quiet_until = work, work - QUIET_WORK
        self._progress = with_progress(count(), "proof", "steps")

    def spend(self, work: float) -> None:
        self.left -= work
        if self.left < self._quiet_until:
            next(self._progress)
