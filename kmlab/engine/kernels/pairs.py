"""Plain distances for many pairs: sums of them for the silhouette, and a table of them for `transform`."""

import numpy as np

from .. import Array
from ..compiling import index, inner_sum, kernel
from ..simd.lanes import LANES, full, load, sqrt, store
from ..simd.tiles import fill_tile, new_tile
from .distances import every, measure

BLOCK = 64  # rows measured at once; float32 adds no more than these before float64 takes over


@kernel
def distance_sums(X: Array, edges: Array, rows: Array, count: int, origin: Array, scale: float) -> Array:
    """out[j, i] = sum(|X[rows[i]] - x| * scale for x in X[edges[j]:edges[j + 1]]), for `count` tiles."""
    d = X.shape[1]
    tiles, distances, which = new_tile(count * d), new_tile(BLOCK), every(BLOCK)
    rough, out = np.empty((BLOCK, d), np.float32), np.zeros((len(edges) - 1, count * LANES))
    for tile in range(count):
        fill_tile(tiles, tile * d, X, rows, tile * LANES, origin, scale)
    for j in range(len(out)):
        for first in range(edges[j], edges[j + 1], BLOCK):
            size = min(BLOCK, edges[j + 1] - first)
            for i in range(size):
                for t in range(d):
                    rough[i, t] = (X[index(first + i), t] - origin[t]) * scale
            for tile in range(count):
                measure(tiles, tile * d, rough, which, size, distances)
                total = full(0)
                for i in range(size):
                    total = total + sqrt(load(distances, i))
                store(distances, 0, total)
                for lane in range(LANES):
                    out[j, tile * LANES + lane] += distances[lane]
    return out


@inner_sum
def _four_squares(x: Array, y: Array, centers: Array, j: int, g: int) -> tuple[float, float, float, float]:
    """Squared distances from two rows to two centres, so that each value loaded is used twice."""
    xj = xg = yj = yg = 0.0
    for t in range(len(x)):
        xj, xg = xj + (x[t] - centers[j, t]) ** 2, xg + (x[t] - centers[g, t]) ** 2
        yj, yg = yj + (y[t] - centers[j, t]) ** 2, yg + (y[t] - centers[g, t]) ** 2
    return xj, xg, yj, yg


@kernel
def distance_table(X: Array, centers: Array, scale: float, out: Array, first: int, last: int) -> None:
    """out[i, j] = |X[i] - centers[j] / scale|, worked out in float64."""
    (k, d), unit = centers.shape, 1 / scale
    x, y = np.empty(d), np.empty(d)
    for row in range(first, last, 2):
        i, h = index(row), index(min(row + 1, last - 1))
        for t in range(d):
            x[t], y[t] = X[i, t] * scale, X[h, t] * scale
        for center in range(0, k, 2):
            j, g = index(center), index(min(center + 1, k - 1))
            xj, xg, yj, yg = _four_squares(x, y, centers, j, g)
            out[i, j], out[i, g] = np.sqrt(xj) * unit, np.sqrt(xg) * unit
            out[h, j], out[h, g] = np.sqrt(yj) * unit, np.sqrt(yg) * unit
