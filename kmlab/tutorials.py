"""The two tutorials: Lloyd's loop with each one's start, stop rule and rule for an empty cluster."""

import numpy as np
from numpy.typing import ArrayLike

from . import seeding
from .engine import Array
from .engine.partition import Partition
from .fit import MAX_ITER, Fit, collect
from .lloyd import EmptyRule, Pass, StopRule, lloyd, nothing_moved


def bounding_box(X: ArrayLike, k: int, init: str | ArrayLike | None = None, seed: seeding.Seed = 0) -> Fit:
    """Tutorial 1: start anywhere in the bounding box, or at `init`, and stop when no label changes."""
    return _run(X, k, "box" if init is None else init, seed, nothing_moved, leave_lost)


def first_rows(X: ArrayLike, k: int, init: str | ArrayLike = "first", seed: seeding.Seed = 0) -> Fit:
    """Tutorial 2: start at the first k rows (its prose says "random"); stop when the centres stand still."""
    return _run(X, k, init, seed, barely_shifted, refuse)


def barely_shifted(step: Pass) -> bool:
    return step.shift < 1e-5


def leave_lost(partition: Partition, start: Array, centers: Array) -> Array:
    """The mean of no points is NaN, and such a centre never wins a point again."""
    return centers


def refuse(partition: Partition, start: Array, centers: Array) -> Array:
    empty = np.isnan(centers[:, 0]).argmax()
    raise ValueError(
        f"cluster {empty} has no points, so tutorial 2's loop would never end; try another start"
    )


def _run(
    X: ArrayLike, k: int, init: str | ArrayLike, seed: seeding.Seed, stop: StopRule, on_empty: EmptyRule
) -> Fit:
    points, (start,) = seeding.prepare(X, k, init, seed)
    partition = Partition(points, int(k))
    return collect(partition, lloyd(partition, start, stop, on_empty), MAX_ITER, trace=True, stop=stop)
