"""A shortcut for many wide centres of which only a few have moved far.

One centre's long step wears down every row's gap, though it comes near few rows. Measuring the rows against
the far movers alone shows which of them need no more than that.
"""

import numpy as np

from .. import Array
from ..compiling import index, kernel
from ..simd.lanes import LANES, full, if_less, load, sqrt, store
from ..simd.tiles import SPARE, fill_tile, new_tile
from .assign import find_doubtful, rounding, wear_of
from .distances import FAR, every, measure, squared_distance
from .sums import locate


def far_movers(centers: Array, previous: Array, scale: float) -> tuple[Array, float]:
    """The centres worth measuring against, if any, and the longest step among the others."""
    steps = np.linalg.norm((centers - previous) * scale, axis=1)
    ordered = np.sort(steps)
    slow = max(ordered[len(steps) * 3 // 4], ordered[-1] / 64)
    worthwhile = slow < ordered[-1] / 3
    return np.flatnonzero(worthwhile & (steps > slow)), float(steps[steps <= slow].max(initial=0))


@kernel
def mend_gaps(
    X: Array,
    origin: Array,
    scale: float,
    centers: Array,  # (k, d)
    previous: Array,
    movers: Array,
    slow: float,  # the longest step of any centre that is not among the movers
    labels: Array,  # (n,)
    gaps: Array,  # (n,), raised where the next `assign` would wear them out for nothing
    chunks: int,
    first_job: int,
    last_job: int,
) -> None:
    (n, d), count = X.shape, len(movers)
    tile, distances, lanes, which = new_tile(d), new_tile(count), new_tile(2), every(count)
    rough, wear = np.empty((count, d), np.float32), np.empty(len(centers) + 1, np.float32)
    doubtful = np.empty(n // chunks + SPARE + 1, np.uint32)
    wear_of(centers, previous, scale, wear)
    for c in range(count):
        for t in range(d):
            rough[c, t] = (centers[movers[c], t] - origin[t]) * scale
    for job in range(first_job, last_job):
        _, _, first, last = locate(job, chunks, n)
        rows = find_doubtful(gaps, labels, wear, first, last, doubtful, False)
        for start in range(0, rows, LANES):
            for lane in range(LANES):
                lanes[lane] = labels[doubtful[index(start + lane)]]
            fill_tile(tile, 0, X, doubtful, start, origin, scale)
            measure(tile, 0, rough, which, count, distances)
            label, rival = load(lanes, 0), full(FAR)
            for c in range(count):
                distance = if_less((label - movers[c]) * (label - movers[c]), 0.5, FAR, load(distances, c))
                rival = if_less(distance, rival, distance, rival)
            store(lanes, 1, sqrt(rival) - rounding(sqrt(rival), tile, d))
            for lane in range(min(LANES, rows - start)):
                i = doubtful[index(start + lane)]
                own = np.uint32(labels[i])
                now = np.sqrt(squared_distance(X, i, centers, own, scale))
                before = np.sqrt(squared_distance(X, i, previous, own, scale))
                gap = min(before + gaps[i] - slow, lanes[LANES + lane]) - now * 1.000001
                if gap > 0:
                    gaps[i] = gap + wear[own]
