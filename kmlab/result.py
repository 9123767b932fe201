"""What a run of the loop gives back: its last pass, or all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from .engine import Array
from .engine.partition import nearest_labels
from .engine.points import in_order
from .lloyd import Pass, Steps, StopRule, nothing_moved


@dataclass(frozen=True, eq=False)
class Step:
    """A pass as a trace keeps it."""

    start: Array
    labels: Array
    centers: Array
    sse: float
    shift: float
    kind: str
    assigned_sse: float  # between the two steps; NaN for a move of the search

    def __post_init__(self) -> None:
        for array in self.start, self.labels, self.centers:
            array.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Fit:
    labels: Array  # (n,), from 0
    centers: Array  # (k, d)
    sse: float  # the weighted sum of squared distances from the rows to their centres
    n_iter: int  # passes over all rows, including the last, in which nothing changes
    converged: bool  # False if max_iter cut the run short
    steps: tuple[Step, ...] = ()  # one for each pass, if traced
    columns: tuple[str, ...] = ()  # their names, if X had any

    @property
    def sizes(self) -> Array:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1, minlength=len(self.centers) + 1)[1:]

    def predict(self, X: ArrayLike) -> Array:
        """The label of the nearest centre for each row of X. Named columns are matched by name."""
        return nearest_labels(in_order(X, self.columns), self.centers)

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "cut short by max_iter"
        size = f"{len(self.labels):,} rows in {len(self.centers)} clusters"
        return f"<Fit of {size}: SSE {self.sse:.6g}, {ending} at pass {self.n_iter}>"


def collect(
    steps: Steps,
    passes: Iterator[Pass],
    max_iter: int,
    trace: bool,
    columns: tuple[str, ...],
    stop: StopRule = nothing_moved,
) -> Fit:
    """Run the passes and make a Fit of the last."""
    kept, n_iter = [], 0
    for last in islice(passes, max_iter):
        n_iter += 1
        if trace:
            kept.append(_keep(last, steps))
    # The search goes on from a pass in which nothing moved, so only the end of the passes is the end.
    converged = stop(last) and next(passes, None) is None
    if not converged:
        steps.assign(last.centers)  # so that even these labels are what `predict` gives
    sse = float(steps.sse(last.centers))
    return Fit(steps.snapshot(), last.centers.copy(), sse, n_iter, converged, tuple(kept), columns)


def by_size(centers: Array, sizes: Array) -> Array:
    """The clusters in order, the largest first and ties by centre."""
    return np.lexsort((*centers.T[::-1], -sizes))


def renumbered(fit: Fit, order: Array) -> Fit:
    """The same fit, with cluster order[j] called j."""
    number = np.append(order.argsort(), -1).astype(np.int32)  # -1, a row set aside, stays -1
    steps = tuple(
        replace(step, start=step.start[order], labels=number[step.labels], centers=step.centers[order])
        for step in fit.steps
    )
    return replace(fit, labels=number[fit.labels], centers=fit.centers[order], steps=steps)


def _keep(step: Pass, steps: Steps) -> Step:
    halfway = float(steps.sse(step.start)) if step.kind == "lloyd" else np.nan
    sse = float(steps.sse(step.centers))
    return Step(step.start.copy(), steps.snapshot(), step.centers.copy(), sse, step.shift, step.kind, halfway)
