"""The first fit has to compile the kernels. Two processes share that."""

import sys
from collections import deque
from functools import cache
from threading import Lock

import numpy as np

from ..engine.compiling import elsewhere, is_cached
from ..engine.kernels import hartigan
from ..engine.partition import Partition
from ..engine.points import Points, as_matrix, as_points
from ..engine.sample import Sample
from ..lloyd import lloyd
from .climb import Climb

_one_at_a_time = Lock()


@cache
def warm_up() -> None:
    """Compile what a fit needs, if this installation has not yet, and say so."""
    if is_cached(hartigan.relocate) or not _one_at_a_time.acquire(blocking=False):
        return
    print("kmlab is compiling its kernels. This takes some seconds, once.", file=sys.stderr)
    with elsewhere(__name__):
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
