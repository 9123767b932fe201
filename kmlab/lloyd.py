"""Lloyd's algorithm: give each point to its nearest centre, move each centre to its points' mean, repeat.

`assign` and `update` are the specification. `engine/` does the same fast, and is tested against them.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from .engine import Array


def assign(X: Array, centers: Array) -> Array:
    """The number of each row's nearest centre. Ties go to the lowest; a lost (NaN) centre never wins."""
    squared_distances = [np.square(X - center).sum(axis=1) for center in centers]  # (k, n)
    return np.nanargmin(squared_distances, axis=0)


def update(X: Array, labels: Array, k: int, weights: Array | float = 1.0) -> Array:
    """The mean of each cluster's rows. The mean of no rows is NaN."""
    members = (labels == np.arange(k)[:, None]) * weights  # (k, n)
    with np.errstate(invalid="ignore"):
        return members @ X / members.sum(axis=1, keepdims=True)


class Steps(Protocol):
    """The two steps, tied to some rows. They keep the labels between them."""

    def assign(self, centers: Array) -> int:
        """Label the rows, and return how many changed cluster."""

    def update(self) -> Array:
        """The new centres."""

    def snapshot(self) -> Array:
        """A copy of the labels."""

    def sse(self, centers: Array) -> Any:
        """The sum of squared distances from the rows to the centres that their labels name."""


class Pass(NamedTuple):
    """One assignment and one update."""

    start: Array  # the centres that the points were assigned to
    centers: Array  # where they moved
    moved: int  # how many points changed cluster
    kind: str = "lloyd"  # or what the search did to get here: "hartigan" or "relocate"

    @property
    def shift(self) -> float:
        """The spectral norm of the centres' change, which is what MATLAB's `norm` gives for a matrix."""
        return float(np.linalg.norm(np.nan_to_num(self.centers - self.start), 2))


StopRule = Callable[[Pass], bool]
EmptyRule = Callable[[Any, Array], Array]  # the steps and the means, some of them NaN -> the centres


def nothing_moved(step: Pass) -> bool:
    return step.moved == 0


def refill(partition: Any, means: Array) -> Array:
    """Move each empty cluster's centre to one of the rows that lie farthest from their own."""
    empty = np.isnan(means[:, 0])
    means[empty] = partition.worst_served(means, empty.sum())
    return means


def lloyd(
    steps: Steps, centers: Array, stop: StopRule = nothing_moved, on_empty: EmptyRule = refill
) -> Iterator[Pass]:
    """Yield each pass, up to and including the one that `stop` accepts."""
    while True:
        moved = steps.assign(centers)
        means = steps.update()
        if math.isnan(means.sum()):
            means = on_empty(steps, means)
        step = Pass(centers, means, moved)
        yield step
        if stop(step):
            return
        centers = means
