"""Plain distances for many pairs: sums of them for the silhouette, and a table of them for `transform`."""

import numpy as np

from . import Array, index, kernel
from .distances import every, measure
from .lanes import LANES, full, load, sqrt, store
from .tiles import fill_tile, new_tile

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


@kernel
def distance_table(X: Array, columns: Array, scale: float, out: Array, first: int, last: int) -> None:
    """out[i, j] = |X[i] - centre j|, in float64; `columns` is the centres times `scale`, transposed."""
    d, k = columns.shape
    squares, unit = np.empty(k), 1 / scale
    for i in range(index(first), index(last)):
        for j in range(k):
            squares[j] = 0
        for t in range(d):
            x = X[i, t] * scale
            for j in range(k):
                squares[j] += (x - columns[t, j]) ** 2
        for j in range(k):
            out[i, j] = np.sqrt(squares[j]) * unit
