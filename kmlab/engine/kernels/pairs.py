"""Plain distances for many pairs: sums of them for the silhouette, and a table of them for `transform`."""

import numpy as np

from .. import Array
from ..compiling import index, kernel
from ..simd.lanes import LANES, full, load, sqrt, store
from ..simd.tiles import fill_tile, new_tile
from .distances import every, measure, squared_distance, to_rough

BLOCK = 64  # rows measured at once; float32 adds no more than these before float64 takes over
CANCELLED = 1e-4  # a sum this much smaller than its terms has only twelve digits left


@kernel
def distance_sums(X: Array, edges: Array, wanted: Array, origin: Array, scale: float) -> Array:
    """out[j, i] = sum(|X[wanted[i]] - x| * scale for x in X[edges[j]:edges[j + 1]])"""
    d, count, rows = X.shape[1], -(-len(wanted) // LANES), every(len(wanted))
    tiles, distances, which = new_tile(count * d), new_tile(BLOCK), every(BLOCK)
    rough, out = np.empty((BLOCK, d), np.float32), np.zeros((len(edges) - 1, count * LANES))
    for i in range(len(rows)):
        rows[i] = wanted[rows[i]]
    for tile in range(count):
        fill_tile(tiles, tile * d, X, rows, tile * LANES, origin, scale)
    for j in range(len(out)):
        for first in range(edges[j], edges[j + 1], BLOCK):
            size = min(BLOCK, edges[j + 1] - first)
            for i in range(size):
                to_rough(X, index(first + i), origin, scale, rough, i)
            for tile in range(count):
                measure(tiles, tile * d, rough, which, size, distances)
                total = full(0)
                for i in range(size):
                    total = total + sqrt(load(distances, i))
                store(distances, 0, total)
                for lane in range(LANES):
                    out[j, tile * LANES + lane] += distances[lane]
    return out[:, : len(wanted)]


@kernel
def products_to_distances(
    X: Array, centers: Array, scale: float, middle: Array, products: Array, out: Array
) -> None:
    """out[i, j] = |X[i] - centers[j]|, from products[i, j] = X[i] . (centers[j] - middle) * scale.

    That is |x|^2 + |c|^2 - 2 x.c about the middle. Where that cancels, the distance is measured outright.
    """
    k, reach, length, unit = len(centers), 0.0, 0.0, 1 / scale
    constants = np.zeros(k)
    for t in range(X.shape[1]):
        length += (middle[0, t] * scale) ** 2
        for j in range(k):
            constants[j] += 2 * middle[0, t] * scale * (centers[j, t] - middle[0, t]) * scale
    for j in range(k):
        square = squared_distance(centers, j, middle, 0, scale)
        constants[j], reach = constants[j] + square, max(reach, square)
    for i in range(len(X)):
        square, unsure = squared_distance(X, i, middle, 0, scale), False
        least = CANCELLED * (square + reach + np.sqrt(length * reach))
        for j in range(k):
            products[i, j] = value = square + constants[j] - 2 * products[i, j] * scale
            out[i, j] = np.sqrt(value) * unit
            unsure |= value < least
        for j in range(k if unsure else 0):
            if products[i, j] < least:
                out[i, j] = np.sqrt(squared_distance(X, i, centers, j, scale)) * unit
