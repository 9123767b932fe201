"""Runs kernels side by side on plain threads, which, unlike numba's own, are safe to share and to fork."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from threading import Semaphore
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in differences of one coordinate; a thread does about 50 million in a millisecond.
WORTH_A_THREAD = 3e6  # about what it costs to wake one
BETWEEN_INTERRUPTS = 3e9  # Ctrl-C is heard only between kernel calls


def thread_count() -> int:
    for name in ("KMLAB_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(name, "").isdecimal():
            return max(1, int(os.environ[name]))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int, threads: int) -> tuple[ThreadPoolExecutor, Semaphore]:
    """Helpers, and the count of idle ones. A forked child has none of its parent's, so each process asks."""
    return ThreadPoolExecutor(threads, "kmlab"), Semaphore(threads - 1)


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """[function(item) for item in items]. The caller works too, so calls may nest and Ctrl-C is heard."""
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))
    errors: list[BaseException] = []

    def work() -> None:
        try:
            for i in waiting:
                results[i] = function(items[i])
        except BaseException as error:
            errors.append(error)
            list(waiting)  # leave nothing for the others to start

    pool, idle = _pool(os.getpid(), threads := thread_count())
    helpers = [pool.submit(work) for _ in range(min(threads, len(items)) - 1) if idle.acquire(blocking=False)]
    for helper in helpers:
        helper.add_done_callback(lambda _: idle.release())
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[0]
    return results


def share(function: Callable[[int, int], Result], jobs: int, work: float) -> list[Result]:
    """Call function(first, last) on ranges that cover range(jobs), with threads if the work repays them."""
    if work < 2 * WORTH_A_THREAD:
        return [function(0, jobs)]
    parts = min(jobs, int(min(thread_count(), work / WORTH_A_THREAD) * (1 + work // BETWEEN_INTERRUPTS)))
    spans = list(pairwise(jobs * part // parts for part in range(parts + 1)))
    return map_threads(lambda span: function(*span), spans)
