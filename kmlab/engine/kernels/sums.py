"""The update step, and other sums over the rows.

Rows are cut into chunks with sums of their own, so the bits do not depend on which thread did what.
Arrays have a leading axis of runs; job number `run * chunks + chunk` is one chunk of one run.
"""

import numpy as np

from .. import Array
from ..compiling import index, inner, kernel
from .distances import squared_distance

MASS, COUNT = -2, -1  # the columns that follow a cluster's coordinates
CANCELLED = 1e4  # a total that shrinks this much has lost four digits
SURVEYED = 32  # rows; enough to see an offset
OFFSET = 16  # a column this many times its spread from 0 has lost four bits


@inner
def locate(job: int, chunks: int, n: int) -> tuple[int, int, np.uint64, np.uint64]:
    """A job's run and chunk, and the range of that chunk's rows."""
    run, chunk = job // chunks, job % chunks
    return run, chunk, index(n * chunk // chunks), index(n * (chunk + 1) // chunks)


@inner
def add_row(sums: Array, j: int, X: Array, i: int, origin: Array, weight: float, sign: float) -> None:
    d = X.shape[1]
    for t in range(d):
        sums[j, t] += sign * weight * (X[i, t] - origin[t])
    sums[j, index(d)] += sign * weight
    sums[j, index(d + 1)] += sign * (weight > 0)


@kernel
def recount(
    X: Array, weights: Array, origin: Array, labels: Array, sums: Array, first_job: int, last_job: int
) -> None:
    """Rebuild the sums from the labels."""
    for job in range(first_job, last_job):
        run, chunk, first, last = locate(job, sums.shape[1], len(X))
        label, totals = labels[run], sums[run, chunk]
        totals.fill(0.0)
        for i in range(first, last):
            add_row(totals, np.uint32(label[i]), X, i, origin, weights[i] if len(weights) else 1.0, 1.0)


@kernel
def price(
    X: Array,
    weights: Array,
    scale: float,
    centers: Array,
    labels: Array,
    costs: Array,
    first_job: int,
    last_job: int,
) -> None:
    """costs[run, chunk] = sum(weight * |(x - its centre) * scale|^2)"""
    for job in range(first_job, last_job):
        run, chunk, first, last = locate(job, costs.shape[1], len(X))
        run_centers, label, cost = centers[run], labels[run], 0.0
        for i in range(first, last):
            weight = weights[i] if len(weights) else 1.0
            cost += (
                weight * squared_distance(X, i, run_centers, np.uint32(label[i]), scale) if weight else 0.0
            )
        costs[run, chunk] = cost


@kernel
def errors(X: Array, centers: Array, labels: Array, scale: float, out: Array, first: int, last: int) -> None:
    """out[i] = |(X[i] - its centre) * scale|^2"""
    for i in range(index(first), index(last)):
        out[i] = squared_distance(X, i, centers, np.uint32(labels[i]), scale)


@kernel
def means(sums: Array, origin: Array, centers: Array, totals: Array) -> bool:
    """Add the chunks up into `totals` and write each cluster's mean, NaN if it is empty, to `centers`.

    Returns whether a total shrank so much that rounding may be all
    that is left of it, as when a huge outlier leaves.
    """
    runs, chunks, k, width = sums.shape
    cancelled = False
    for run in range(runs):
        for j in range(k):
            mass, before, after = totals[run, j, MASS], 0.0, 0.0
            for t in range(width - 2):
                before += abs(totals[run, j, t])
            for t in range(width):
                totals[run, j, t] = sums[run, 0, j, t]
            for chunk in range(1, chunks):
                for t in range(width):
                    totals[run, j, t] += sums[run, chunk, j, t]
            used = totals[run, j, COUNT] > 0
            for t in range(width - 2):
                after += abs(totals[run, j, t])
                centers[run, j, t] = origin[t] + totals[run, j, t] / totals[run, j, MASS] if used else np.nan
            cancelled |= before > CANCELLED * after or mass > CANCELLED * abs(totals[run, j, MASS])
    return cancelled


@kernel
def survey(X: Array, origin: Array) -> None:
    """Set origin[t] to a value of column t where the column lies far from 0 for its spread, else to 0."""
    for t in range(X.shape[1]):
        low = high = np.float64(X[0, t])
        for i in range(0, len(X), 1 + len(X) // SURVEYED):
            low, high = min(low, X[i, t]), max(high, X[i, t])
        origin[t] = low if OFFSET * (high - low) < abs(low) else 0.0


@kernel
def largest(bits: Array, mask: int) -> int:
    """max(bits & mask). Without their signs, floats sort as their bits do, with infinity and NaN on top."""
    top = mask & bits[0]
    for i in range(len(bits)):
        top = max(top, mask & bits[i])
    return top
