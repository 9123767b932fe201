"""Threads that take a task within microseconds.

Waking a sleeping thread takes as long as a pass over 10,000 rows. So both sides of a hand-over spin for
a moment, without the GIL, before they go to sleep.
"""

import os
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

import numpy as np
from numba import types

from . import Array
from .compiling import kernel
from .simd.lanes import intrinsic

GIVEN, DONE = 0, 1
PATIENCE = 400_000  # reads; about 0.1 ms
COURTESY = 6_000  # reads, while the giver lets go of the GIL


@intrinsic
def _read(_: Any, counts: Any, which: Any) -> Any:
    """counts[which], from memory every time."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.load_atomic(builder.gep(data, [values[1]]), "acquire", 8)

    return types.int64(counts, types.intp), generate


@kernel
def _spin(counts: Array, which: int, target: int) -> None:
    """Wait a moment for counts[which] to reach `target`. To wait for a task is to be done with the last."""
    if which == GIVEN:
        counts[DONE] = target - 1
    for _ in range(PATIENCE):
        if _read(counts, which) >= target:
            break
    for _ in range(COURTESY if which == GIVEN else 0):
        _read(counts, which)


class _Helper(Thread):
    def __init__(self) -> None:
        super().__init__(name="kmlab", daemon=True)
        self.busy, self.counts = Lock(), np.zeros(2, np.int64)
        self.inbox: SimpleQueue[tuple[Callable[[], None], Lock]] = SimpleQueue()
        _spin(self.counts, DONE, 0)  # load the kernel here, so that no thread holds numba's lock at a fork
        self.start()

    def run(self) -> None:
        while True:
            task, claim = self.inbox.get()
            if claim.acquire(blocking=False):
                task()
                claim.release()
            del task  # or its arrays would stay in memory
            self.busy.release()
            _spin(self.counts, GIVEN, self.counts[DONE] + 2)

    def give(self, task: Callable[[], None]) -> Callable[[], None]:
        claim, ticket = Lock(), self.counts[GIVEN] + 1
        self.inbox.put((task, claim))
        self.counts[GIVEN] = ticket

        def finish() -> None:
            if not claim.acquire(blocking=False):
                _spin(self.counts, DONE, ticket)
                claim.acquire()

        return finish


@cache
def _helper(process: int, number: int) -> _Helper:
    """Each process has its own, because a forked child has none of its parent's threads."""
    return _Helper()


def enlist(task: Callable[[], None], most: int) -> list[Callable[[], None]]:
    """Give `task`, which must not raise, to whichever of the first `most` helpers are free.

    Returns a function for each, which waits for the task, or withdraws it if the helper has not begun.
    """
    helpers = (_helper(os.getpid(), number) for number in range(most))
    return [helper.give(task) for helper in helpers if helper.busy.acquire(blocking=False)]
