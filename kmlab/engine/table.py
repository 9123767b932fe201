"""The distance from every row to every centre."""

import numpy as np

from . import Array
from .kernels.pairs import products_to_distances
from .points import Points

BLOCK = 2**17  # values at a time, which stay in the cache between the product and the rest


def distance_table(points: Points, centers: Array) -> Array:
    """An n x k table, of X's type but worked out in float64."""
    X, scale = points.X, points.scale
    middle, out = centers.mean(axis=0, keepdims=True), np.empty((len(X), len(centers)), X.dtype)
    offsets, size = ((centers - middle) * scale).T, max(1024, BLOCK // sum(centers.shape))
    for first in range(0, len(X), size):
        rows = X[first : first + size]
        products_to_distances(rows, centers, scale, middle, rows @ offsets, out[first : first + size])
    return out
