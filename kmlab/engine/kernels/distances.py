"""Squared distances: quick ones in float32 for a tile of points, and exact ones for a single point."""

import os
from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_features

from .. import Array
from ..compiling import index, inner, inner_sum
from ..simd.lanes import full, load, square, store
from ..simd.tiles import SPARE

FAR = 1e37  # beyond any distance
ROUND_UP = 1.000001  # several roundings in float32
_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", get_host_cpu_features().flatten())
# As many running sums as the processor's registers hold. Results do not depend on these.
MANY, FEW = (4, 2) if "+avx512f" in _FEATURES else (2, 1)


@inner
def _measure_together(
    tiles: Array, at: int, centers: Array, which: Array, first: int, count: int, out: Array
) -> None:
    """For 1, 2 or 4 centres. They are written out, as in a loop LLVM may keep the sums in memory."""
    a, b, c, d = (
        which[index(first)],
        which[index(first + 1)],
        which[index(first + 2)],
        which[index(first + 3)],
    )
    to_a = to_b = to_c = to_d = full(0)
    for t in range(centers.shape[1]):
        x = load(tiles, at + t)
        to_a = to_a + square(x - centers[a, t])
        to_b = to_b + square(x - centers[b, t])
        to_c = to_c + square(x - centers[c, t])
        to_d = to_d + square(x - centers[d, t])
    store(out, a, to_a)
    if count > 1:
        store(out, b, to_b)
    if count > 2:
        store(out, c, to_c)
        store(out, d, to_d)


@inner
def measure(tiles: Array, at: int, centers: Array, which: Array, count: int, out: Array) -> None:
    """out[j] = sum((tile - centers[j])^2) for j in which[:count]; the tile begins at row `at` of `tiles`.

    Centres go in groups that share each load of the tile, so a few more from `which` may be measured too.
    """
    done = 0
    while count - done > FEW:
        _measure_together(tiles, at, centers, which, done, MANY, out)
        done += MANY
    if done < count:
        _measure_together(tiles, at, centers, which, done, FEW, out)


@inner
def every(k: int) -> Array:
    """0..k-1, and then k-1 again to fill the last tile."""
    which = np.empty(k + SPARE, np.uint32)
    for j in range(k + SPARE):
        which[j] = min(j, k - 1)
    return which


@inner
def lane_norms(tiles: Array, at: int, d: int) -> Any:
    """The squared length of each point in a tile."""
    total = full(0)
    for t in range(at, at + d):
        total = total + square(load(tiles, t))
    return total


@inner_sum
def squared_distance(X: Array, i: int, centers: Array, j: int, scale: float) -> float:
    total = 0.0
    for t in range(X.shape[1]):
        difference = (X[i, t] - centers[j, t]) * scale
        total += difference * difference
    return total


@inner
def to_rough(X: Array, i: int, origin: Array, scale: float, rough: Array, j: int) -> None:
    """rough[j] = X[i], in float32 and in the frame of the tiles."""
    for t in range(X.shape[1]):
        rough[j, t] = (X[i, t] - origin[t]) * scale


@inner
def rounding(distance: Any, length: Any, d: int) -> Any:
    """The most that float32 can be wrong about the difference of two distances no greater than this.

    `length` is how far the point lies from the origin.
    """
    return (distance * (d + 16) + length * 6) * 2.0**-24 + 1e-18
