"""What the solver's benchmarks share: shapes of data, a timer, and an SSE that is not kmlab's."""

import sys
import time

import numpy as np
from sklearn.datasets import load_sample_image

# kind, n, d, k, type
SHAPES = [
    ("clustered", 1_000, 2, 4, "float64"),
    ("uniform", 1_000, 8, 8, "float32"),
    ("clustered", 10_000, 10, 10, "float64"),
    ("uniform", 10_000, 2, 32, "float64"),
    ("clustered", 100_000, 2, 100, "float32"),
    ("uniform", 100_000, 16, 64, "float32"),
    ("clustered", 100_000, 32, 64, "float64"),
    ("photograph", 273_280, 3, 16, "float64"),
    ("photograph", 273_280, 3, 256, "float32"),
    ("uniform", 100_000, 8, 16, "float32"),
    ("uniform", 1_000_000, 2, 4, "float32"),
    ("clustered", 1_000_000, 8, 16, "float64"),
    ("clustered", 50_000, 128, 256, "float32"),
    ("uniform", 20_000, 128, 256, "float32"),
    ("uniform", 20_000, 64, 16, "float64"),
    ("clustered", 20_000, 784, 10, "float32"),
    ("clustered", 10_000, 784, 64, "float64"),
]


def make(kind, n, d, k, dtype, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "photograph":
        return (load_sample_image("china.jpg").reshape(-1, 3)[:n] / 255).astype(dtype)
    if kind == "uniform":
        return rng.random((n, d)).astype(dtype)
    spread = 4 * k ** (1 / d) / d**0.25  # neighbouring groups touch in few dimensions and are apart in many
    return (rng.uniform(-spread, spread, (k, d))[rng.integers(k, size=n)] + rng.normal(size=(n, d))).astype(
        dtype
    )


def chosen_shapes():
    """All shapes, or those whose positions are given on the command line."""
    return [SHAPES[int(i)] for i in sys.argv[1:]] or SHAPES


def name(shape):
    return "{} {:,} x {}, k={}, {}".format(*shape)


def best_time(function, seconds=0.5):
    """The least time of as many calls as fit into `seconds`, and the result."""
    time.sleep(0.1)  # other libraries' threads spin for a while after their work
    times = []
    while sum(times) < seconds:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def sse(X, centers):
    """The SSE of the nearest centres, in float64 NumPy."""
    centers, total = np.asarray(centers, float), 0.0
    for rows in np.array_split(X, 1 + len(X) // 5000):
        rows = rows.astype(float)
        nearest = ((centers**2).sum(axis=1) - 2 * rows @ centers.T).argmin(axis=1)
        total += ((rows - centers[nearest]) ** 2).sum()
    return total
