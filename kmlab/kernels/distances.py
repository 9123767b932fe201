"""Squared distances: quick ones in float32 for a tile of points, and exact ones for a single point.

A tile holds LANES points, one to a lane, so it has a row for each column of the data. Its values are
(x - origin) * scale, which keeps any data within float32's range.
"""

from typing import Any

import numpy as np

from . import Array, inner, inner_sum
from .lanes import LANES, full, if_less, load, store

FAR = 1e37  # beyond any distance
index = np.uint64  # an unsigned index spares numba's check for a negative one


@inner
def new_tile(rows: int) -> Array:
    """Room for `rows` rows of lanes, on a cache line's edge, where they load twice as fast."""
    room = np.empty((rows + 1) * LANES, np.float32)
    return room[(-np.int64(room.ctypes.data) % 64) // 4 :]


@inner
def fill_tile(tiles: Array, at: int, X: Array, rows: Array, first: int, origin: Array, scale: float) -> None:
    """Put the LANES rows from rows[first] on into the tile that begins at row `at` of `tiles`."""
    for t in range(X.shape[1]):
        for lane in range(LANES):
            tiles[index((at + t) * LANES + lane)] = (X[rows[index(first + lane)], t] - origin[t]) * scale


@inner
def fill_row(rough: Array, j: int, X: Array, i: int, origin: Array, scale: float) -> None:
    for t in range(X.shape[1]):
        rough[j, t] = (X[i, t] - origin[t]) * scale


@inner
def measure(tiles: Array, at: int, centers: Array, which: Array, count: int, out: Array) -> None:
    """out[j] = sum((tile - centers[j])^2) for j in which[:count]; the tile begins at row `at` of `tiles`."""
    last = count - 1
    for i in range(0, count, 4):  # four centres share each load of the tile
        a, b, c, d = which[i], which[min(i + 1, last)], which[min(i + 2, last)], which[min(i + 3, last)]
        to_a = to_b = to_c = to_d = full(0)
        for t in range(centers.shape[1]):
            x = load(tiles, at + t)
            xa, xb, xc, xd = x - centers[a, t], x - centers[b, t], x - centers[c, t], x - centers[d, t]
            to_a, to_b, to_c, to_d = to_a + xa * xa, to_b + xb * xb, to_c + xc * xc, to_d + xd * xd
        store(out, a, to_a)
        store(out, b, to_b)
        store(out, c, to_c)
        store(out, d, to_d)


@inner
def every(k: int) -> Array:
    """0..k-1, and then k-1 again to fill the last tile."""
    which = np.empty(k + LANES, np.uint32)
    for j in range(k + LANES):
        which[j] = min(j, k - 1)
    return which


@inner
def lane_norms(tiles: Array, at: int, d: int) -> Any:
    """The squared length of each point in a tile."""
    total = full(0)
    for t in range(at, at + d):
        total = total + load(tiles, t) * load(tiles, t)
    return total


@inner
def keep_two(distance: Any, label: Any, nearest: Any, best: Any, second: Any) -> tuple[Any, Any, Any]:
    """The nearest label and the two least distances, lane by lane, after one more. NaN never counts."""
    larger = if_less(distance, best, best, distance)
    return (
        if_less(distance, best, label, nearest),
        if_less(distance, best, distance, best),
        if_less(larger, second, larger, second),
    )


@inner
def doubt(distance: Any, length: Any, d: int) -> Any:
    """How wrong float32 can be about the difference of two distances up to `distance`, for a point this long."""
    return (distance * np.float32(d + 16) + length * np.float32(6)) * np.float32(2.0**-24) + np.float32(1e-18)


@inner_sum
def squared_distance(X: Array, i: int, centers: Array, j: int, scale: float) -> float:
    total = 0.0
    for t in range(X.shape[1]):
        difference = (X[i, t] - centers[j, t]) * scale
        total += difference * difference
    return total
