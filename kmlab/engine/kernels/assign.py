"""The assignment step. Three ideas make it fast, and none changes its result.

* Each point keeps its *gap*: at least how much farther the second-nearest centre is than the nearest
  (Hamerly's two bounds in one number). Moving centres wear the gap down, and the point is measured
  again only when none is left.
* Points are measured a tile at a time in float32. Where rounding could decide, float64 does.
* The clusters' sums change only by the points that moved.
"""

import numpy as np

from .. import Array
from ..compiling import index, inner, kernel
from ..simd.lanes import LANES, full, if_less, load, sqrt, store
from ..simd.tiles import SPARE, fill_tile, new_tile
from .distances import FAR, ROUND_UP, every, lane_norms, measure, rounding, squared_distance, to_rough
from .sums import add_row, locate


@inner
def wear_of(centers: Array, previous: Array, scale: float, wear: Array) -> None:
    """wear[j] = how far centre j moved + the farthest that any other moved."""
    farthest = runner_up = 0.0
    for j in range(len(centers)):
        step = 0.0 if np.isnan(centers[j, 0]) else np.sqrt(squared_distance(centers, j, previous, j, scale))
        wear[j] = step * ROUND_UP if step < FAR else FAR
        step = float(wear[j])
        farthest, runner_up = max(farthest, step), max(runner_up, min(farthest, step))
    for j in range(len(centers)):
        wear[j] += runner_up if wear[j] == farthest else farthest
    wear[len(centers)] = FAR  # label k is a row that has none yet


@inner
def find_doubtful(
    gaps: Array, labels: Array, wear: Array, first: int, last: int, out: Array, apply: bool
) -> int:
    """List the rows whose gap the wear uses up, and count them. `apply` also stores the worn gaps."""
    count = 0
    for i in range(first, last):
        left = gaps[i] * np.float32(1 / ROUND_UP) - wear[np.uint32(labels[i])]
        if apply:
            gaps[i] = left
        out[index(count)] = i
        count += not left > 0
    for spare in range(count, count + SPARE):
        out[spare] = first
    return count


@inner
def _rank(tile: Array, d: int, distances: Array, k: int, ranks: Array) -> None:
    """The two rows of `ranks` become each point's nearest centre and its gap."""
    nearest, best, second = full(0), full(FAR), full(FAR)
    for j in range(k):
        distance = load(distances, j)
        larger = if_less(distance, best, best, distance)
        second = if_less(larger, second, larger, second)
        nearest, best = if_less(distance, best, j, nearest), if_less(distance, best, distance, best)
    store(ranks, 0, nearest)
    store(ranks, 1, sqrt(second) - sqrt(best) - rounding(sqrt(second), sqrt(lane_norms(tile, 0, d)), d))


@inner
def _exact_nearest(X: Array, i: int, centers: Array, scale: float) -> int:
    """Ties go to the lowest index, and a NaN centre never wins."""
    nearest, best = 0, np.inf
    for j in range(len(centers)):
        distance = squared_distance(X, i, centers, j, scale)
        if distance < best:
            nearest, best = j, distance
    return nearest


@kernel
def assign(
    X: Array,  # (n, d)
    weights: Array,  # (n,), or empty for all ones
    origin: Array,  # (d,)
    scale: float,
    centers: Array,  # (runs, k, d)
    previous: Array,  # the centres of the last call
    labels: Array,  # (runs, n), updated
    gaps: Array,  # (runs, n), updated
    sums: Array,  # (runs, chunks, k, d + 2), updated; k is 0 where only labels are wanted
    moves: Array,  # (runs, chunks), set to how many rows moved
    first_job: int,
    last_job: int,
) -> tuple[int, int]:
    """Give each row to its nearest centre. Returns how many rows moved and how many were measured."""
    (n, d), k, chunks = X.shape, centers.shape[1], sums.shape[1]
    tile, distances, ranks, which = new_tile(d), new_tile(k), new_tile(2), every(k)
    rough, wear = np.empty((k, d), np.float32), np.empty(k + 1, np.float32)
    doubtful = np.empty(n // chunks + SPARE + 1, np.uint32)
    moved = measured = 0
    for job in range(first_job, last_job):
        run, chunk, first, last = locate(job, chunks, n)
        exact, label, gap, totals = centers[run], labels[run], gaps[run], sums[run, chunk]
        if job == first_job or chunk == 0:
            wear_of(exact, previous[run], scale, wear)
            for j in range(k):
                to_rough(exact, j, origin, scale, rough, j)

        count = find_doubtful(gap, label, wear, first, last, doubtful, True)
        measured, moved_before = measured + count, moved

        for start in range(0, count, LANES):
            lanes = min(LANES, count - start)
            fill_tile(tile, 0, X, doubtful, start, origin, scale)
            measure(tile, 0, rough, which, k, distances)
            _rank(tile, d, distances, k, ranks)
            for lane in range(lanes):
                i = doubtful[index(start + lane)]
                gap[i] = left = ranks[index(LANES + lane)]
                old = np.uint32(label[i])
                new = np.uint32(np.int32(ranks[lane]) if left > 0 else _exact_nearest(X, i, exact, scale))
                if new != old:
                    label[i] = new
                    weight = weights[i] if len(weights) else 1.0
                    moved += weight > 0
                    if len(totals):
                        add_row(totals, new, X, i, origin, weight, 1.0)
                        if old < k:
                            add_row(totals, old, X, i, origin, weight, -1.0)
        moves[run, chunk] = moved - moved_before
    return moved, measured
