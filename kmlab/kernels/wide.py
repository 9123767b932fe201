"""Nearest centres for data with many columns, where one gap for each point prunes too little.

Here the lanes hold centres instead of points, and a table keeps a lower bound on the distance from
every point to every centre (Elkan's bounds). A point is measured only against the centres whose bound
is within its reach or, if those are many, against all at once.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from . import Array, inner, inner_sum
from .distances import FAR, doubt, every, fill_row, fill_tile, index, keep_two, measure, new_tile
from .lanes import LANES, full, if_less, less_bits, load, smallest, sqrt, store

COLUMNS = 40  # from here on, data counts as wide
MAX_TABLE_BYTES = 2**29


class Table(NamedTuple):
    bounds: Array  # (n, k padded to whole tiles): the distance when last measured + `travelled` at the time
    travelled: Array  # the length of each centre's path, so that no bound needs a visit when a centre moves

    def wear(self, centers: Array, previous: Array, scale: float) -> None:
        steps = np.linalg.norm((centers - previous) * scale, axis=1)
        path = self.travelled[: len(steps)]
        np.nextafter((path + steps).astype(np.float32), np.inf, out=path, where=steps > 0)


def table(n: int, k: int) -> Table:
    """A table for n rows, or one without rows if it would be too large."""
    width = -(-k // LANES) * LANES
    travelled = np.where(np.arange(width) < k, 0, np.nan).astype(np.float32)
    return Table(np.empty((n * (4 * n * width <= MAX_TABLE_BYTES), width), np.float32), travelled)


@inner
def prepare(centers: Array, origin: Array, scale: float) -> tuple[Array, ...]:
    """The centres as tiles, their numbers as lanes, and working room for `rank`."""
    k, d = centers.shape
    groups, which = -(-k // LANES), every(k)
    tiles, numbers = new_tile(groups * d), new_tile(groups)
    for group in range(groups):
        fill_tile(tiles, group * d, centers, which, group * LANES, origin, scale)
    for j in range(groups * LANES):
        numbers[j] = j
    points, scratch = np.empty((LANES + 1, d), np.float32), np.empty((LANES, groups * LANES), np.float32)
    points[LANES].fill(0)
    return tiles, numbers, points, scratch, new_tile(LANES), every(k), every(LANES)


@inner_sum
def _distance(A: Array, a: int, B: Array, b: int) -> np.float32:
    total = np.float32(0)
    for t in range(A.shape[1]):
        total += (A[index(a), t] - B[index(b), t]) * (A[index(a), t] - B[index(b), t])
    return np.sqrt(total)


@inner
def _measure_few(
    points: Array, lane: int, i: int, own: int, rough: Array, table: Table, rivals: Array
) -> bool:
    """Renew row i's bounds for the centres that could beat its own, unless they are too many."""
    (k, d), (bounds, travelled) = rough.shape, table
    groups, count = len(travelled) // LANES, 0
    reach = _distance(points, lane, rough, own)
    bounds[i, own] = FAR
    for group in range(groups):
        bits = less_bits(load(bounds, i * groups + group) - load(travelled, group), reach * 1.001)
        while bits:
            rivals[index(count)] = group * LANES + trailing_zeros(bits)
            count, bits = count + 1, bits & (bits - 1)
        if count * (d + 120) * 3 > groups * LANES * d:
            return False
    bounds[i, own] = reach + travelled[own]
    for c in range(count):
        bounds[i, rivals[c]] = _distance(points, lane, rough, rivals[c]) + travelled[rivals[c]]
    return True


@inner
def rank(
    X: Array,
    rows: Array,
    origin: Array,
    scale: float,
    rough: Array,
    labels: Array,
    table: Table,
    room: tuple[Array, ...],
    ranks: Array,
) -> None:
    """The two rows of `ranks` become the nearest centre and the gap of each of up to LANES rows."""
    tiles, numbers, points, scratch, distances, rivals, crowded = room
    (k, d), travelled, kept = rough.shape, table.travelled, len(table.bounds) > 0
    bounds, groups, count = table.bounds if kept else scratch, len(travelled) // LANES, 0
    for lane, i in enumerate(rows):
        fill_row(points, lane, X, i, origin, scale)
        if not (
            kept
            and labels[i] < k
            and _measure_few(points, lane, i, np.uint32(labels[i]), rough, table, rivals)
        ):
            crowded[count] = lane
            count += 1

    longest = full(0)
    for group in range(groups):
        path = load(travelled, group)
        longest = if_less(longest, path, path, longest)
        measure(tiles, group * d, points, crowded, count, distances)
        for c in range(count):
            slot = rows[crowded[c]] if kept else crowded[c]
            store(bounds, slot * groups + group, sqrt(load(distances, crowded[c])) + path)

    for lane, i in enumerate(rows):
        slot = i if kept else lane
        nearest, best, second = full(0), full(FAR), full(FAR)
        for group in range(groups):
            bound = load(bounds, slot * groups + group) - load(travelled, group)
            nearest, best, second = keep_two(bound, load(numbers, group), nearest, best, second)
        least = smallest(best)
        winner = smallest(if_less(least, best, FAR, nearest))
        rival = smallest(if_less((nearest - winner) * (nearest - winner), 0.5, second, best))
        path = -smallest(0 - longest)
        ranks[lane] = winner
        ranks[LANES + lane] = (
            rival - least - doubt(rival + path, _distance(points, lane, points, LANES) + path, d)
        )
