"""The two tutorials, and yours: Lloyd's loop with a start, stop rule and rule for an empty cluster."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from . import lloyd, seeding
from .engine import Array
from .engine.own_steps import Assign, OwnSteps, Update
from .engine.partition import Partition
from .engine.points import column_names
from .fit import MAX_ITER
from .lloyd import Pass, Steps, StopRule, nothing_moved
from .result import Fit, collect
from .search.warm_up import warm_up

CUSTOM_PASSES = 1000  # home-made steps may go round in circles


class EmptyCluster(ValueError):
    fit: Fit  # the run up to and including the pass in which it emptied


def bounding_box(X: ArrayLike, k: int, init: str | ArrayLike | None = None, seed: seeding.Seed = 0) -> Fit:
    """Tutorial 1: start anywhere in the bounding box, or at `init`, and stop when no label changes."""
    points, (start,) = seeding.prepare(X, k, "box" if init is None else init, seed)
    return _traced(X, Partition(points, k), start, nothing_moved)


def first_rows(X: ArrayLike, k: int, init: str | ArrayLike = "first", seed: seeding.Seed = 0) -> Fit:
    """Tutorial 2: start at the first k rows (its prose says "random"); stop when the centres stand still."""
    points, (start,) = seeding.prepare(X, k, init, seed)
    fit = _traced(X, Partition(points, k), start, barely_shifted_or_lost)
    if not fit.sizes.all():
        error = EmptyCluster(
            f"cluster {fit.sizes.argmin()} has no points, so tutorial 2's loop would never end; "
            "try another start"
        )
        error.fit = replace(fit, converged=False)
        raise error
    return fit


def custom(
    X: ArrayLike,
    k: int,
    assign: Assign | None = None,
    update: Update | None = None,
    init: str | ArrayLike = "box",
    seed: seeding.Seed = 0,
) -> Fit:
    """Tutorial 1 with your own `assign(X, centers) -> labels` and `update(X, labels, k) -> centers`."""
    points, (start,) = seeding.prepare(X, k, init, seed)
    steps = OwnSteps(points.X, k, assign or lloyd.assign, update or lloyd.update)
    return _traced(X, steps, start, nothing_moved, CUSTOM_PASSES)


def barely_shifted_or_lost(step: Pass) -> bool:
    return step.shift < 1e-5 or bool(np.isnan(step.centers).any())


def leave_lost(steps: Steps, means: Array) -> Array:
    """The mean of no points is NaN, and such a centre never wins a point again."""
    return means


def _traced(X: ArrayLike, steps: Steps, start: Array, stop: StopRule, max_iter: int = MAX_ITER) -> Fit:
    warm_up()
    return collect(steps, lloyd.lloyd(steps, start, stop, leave_lost), max_iter, True, column_names(X), stop)
