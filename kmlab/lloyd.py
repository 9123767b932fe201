"""Lloyd's algorithm: give each point to its nearest centre, move each centre to its points' mean, repeat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .engine import Array
from .engine.kernels.sums import COUNT
from .engine.partition import Partition
from .engine.points import require_distinct


class Pass(NamedTuple):
    """One assignment and one update. Its labels are the partition's, until the next pass."""

    start: Array  # the centres that the points were assigned to
    centers: Array  # the means of the clusters that this gave
    moved: int  # how many points changed cluster
    kind: str = "lloyd"  # or what the search did to get here: "relocate" or "hartigan"

    @property
    def shift(self) -> float:
        """The spectral norm of the centres' change, which is what MATLAB's `norm` gives for a matrix."""
        return float(np.linalg.norm(np.nan_to_num(self.centers - self.start), 2))


@dataclass(frozen=True, eq=False)
class Step:
    """A pass as a trace keeps it."""

    start: Array
    labels: Array
    centers: Array
    sse: float
    shift: float
    kind: str

    def __post_init__(self) -> None:
        for array in self.start, self.labels, self.centers:
            array.flags.writeable = False


StopRule = Callable[[Pass], bool]
EmptyRule = Callable[[Partition, Array, Array], Array]


def nothing_moved(step: Pass) -> bool:
    return step.moved == 0


def refill(partition: Partition, start: Array, centers: Array) -> Array:
    """Give each empty cluster the worst-served row that another cluster can spare, with its duplicates."""
    require_distinct(partition.points, partition.k)
    X, weights = partition.points.X, partition.points.weights
    errors = partition.errors(start)
    errors[np.flatnonzero(weights == 0)] = -1
    spare = partition.totals[:, COUNT] - 1
    for empty in np.flatnonzero(spare < 0).tolist():
        while True:
            worst = errors.argmax()
            if errors[worst] < 0:
                raise ValueError(f"the rows of X are too close together to make {partition.k} clusters")
            rows = np.flatnonzero(errors == errors[worst])
            rows, donor = rows[(X[rows] == X[worst]).all(axis=1)], partition.labels[worst]
            errors[rows] = -1
            if len(rows) <= spare[donor]:
                break
        spare[donor] -= len(rows)
        partition.relabel(rows, empty)
    partition.recount()
    return partition.means()


def lloyd(
    partition: Partition, centers: Array, stop: StopRule = nothing_moved, on_empty: EmptyRule = refill
) -> Iterator[Pass]:
    """Yield each pass, up to and including the one that `stop` accepts."""
    while True:
        moved = partition.assign(centers)
        means = partition.means()
        if partition.empty:
            means = on_empty(partition, centers, means)
        step = Pass(centers, means, moved)
        yield step
        if stop(step):
            return
        centers = means
