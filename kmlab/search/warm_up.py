"""The first fit has to compile the kernels. Two processes share that, and meet in numba's cache."""

import subprocess
import sys
from collections import deque
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np

from ..engine.compiling import is_cached
from ..engine.kernels import hartigan
from ..engine.partition import Partition
from ..engine.points import Points, as_matrix, as_points
from ..engine.sample import Sample
from ..engine.threads import thread_count
from ..lloyd import lloyd
from .climb import Climb

_one_at_a_time = Lock()


@cache
def warm_up() -> None:
    """Compile what a fit needs, if this installation has not yet, and say so."""
    if is_cached(hartigan.relocate) or not _one_at_a_time.acquire(blocking=False):
        return
    print("kmlab is compiling its kernels. This takes some seconds, once.", file=sys.stderr)
    with ExitStack() as waiting:
        if thread_count() > 1:
            with suppress(OSError):  # whatever the other process leaves undone is compiled on first use
                command, quiet = [sys.executable, "-m", __name__], subprocess.DEVNULL
                waiting.enter_context(subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=quiet))
        _seed_and_descend()


def _seed_and_descend() -> None:
    points = as_points(np.eye(3), np.ones(3))
    partition, (start,) = Partition(points, 2), Sample(points).spread(2, 1, np.random.default_rng(0))
    *_, last = lloyd(partition, start)
    partition.cost(last.centers)


def _climb() -> None:
    points = Points(as_matrix(np.eye(3), "X"), np.ones(3), np.zeros(3), 1.0)
    climb = Climb.of(points, np.array([0, 1, 1]), 2)
    climb.polish()
    deque(climb.relocations(1, np.inf, np.random.default_rng(0)), 0)


if __name__ == "__main__":
    _climb()
