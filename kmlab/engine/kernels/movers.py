"""A shortcut for many wide centres of which only a few have moved far.

One centre's long step wears down every row's gap, though it comes near few rows. Measuring the rows against
the far movers alone shows which of them need no more than that.
"""

import numpy as np

from .. import Array
from ..compiling import index, kernel
from ..simd.lanes import LANES, full, if_less, load, sqrt, store
from ..simd.tiles import SPARE, fill_tile, new_tile
from .assign import find_doubtful, wear_of
from .distances import FAR, ROUND_UP, every, lane_norms, measure, rounding, squared_distance, to_rough
from .sums import locate

POLLED = 256  # rows whose gaps stand for all
UPKEEP = 24  # mending a row costs about as much as measuring it against this many centres


def far_movers(centers: Array, previous: Array, scale: float, gaps: Array) -> tuple[Array, float]:
    """The centres that it is cheapest to measure against, if any, and the longest step among the others."""
    steps = np.nan_to_num(np.linalg.norm((centers - previous) * scale, axis=1))
    order, polled = np.argsort(-steps), np.sort(gaps[:: 1 + len(gaps) // POLLED])
    doubtful = polled.searchsorted(steps[order], "right") / len(polled)  # with none, one, two... taken out
    costs = doubtful * len(steps)
    costs[1:] += doubtful[0] * (UPKEEP + np.arange(1, len(steps)))
    count = costs.argmin()
    return order[:count], steps[order[count]]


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
    moved = np.empty(len(centers), np.bool_)
    for j in range(len(centers)):
        moved[j] = squared_distance(centers, j, previous, j, scale) > 0
    for c in range(count):
        to_rough(centers, movers[c], origin, scale, rough, c)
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
            store(lanes, 1, sqrt(rival) - rounding(sqrt(rival), sqrt(lane_norms(tile, 0, d)), d))
            for lane in range(min(LANES, rows - start)):
                i = doubtful[index(start + lane)]
                own, to_rival = np.uint32(labels[i]), lanes[LANES + lane]
                now = np.sqrt(squared_distance(X, i, centers, own, scale))
                before = np.sqrt(squared_distance(X, i, previous, own, scale)) if moved[own] else now
                gap = min(before + gaps[i] - slow, to_rival) - now * ROUND_UP
                # Only a full measure restores a worn gap. It is better where that may last for many passes.
                if gap > 0 and to_rival - now < wear[own] * len(centers) / (UPKEEP + count):
                    gaps[i] = gap + wear[own]
