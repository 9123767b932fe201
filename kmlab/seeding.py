"""The four starts."""

import numpy as np
from numpy.typing import ArrayLike

from .engine import Array
from .engine.points import Points, as_matrix, as_points, magnitude, require_distinct, whole_number
from .engine.sample import Sample, seeding_sample

MAX_K = 100_000
Seed = int | np.random.Generator | None


def plus_plus(points: Points, k: int, runs: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++: draw a few rows by squared distance to the centres so far, and keep the best."""
    return Sample(seeding_sample(points, k, rng)).spread(k, runs, rng)


def random_rows(points: Points, k: int, runs: int, rng: np.random.Generator) -> Array:
    """k different rows, each with a chance in proportion to its weight."""
    sample = seeding_sample(points, k, rng)
    arrivals = (rng.standard_exponential(len(sample.X)) / sample.weights for _ in range(runs))
    return sample.X[[times.argsort()[np.arange(k) % len(times)] for times in arrivals]]


def box(points: Points, k: int, runs: int, rng: np.random.Generator) -> Array:
    """Uniform in the data's bounding box, drawn one column at a time, as in tutorial 1."""
    rows = points.counted_rows()
    low, high = rows.min(axis=0).astype(float), rows.max(axis=0).astype(float)
    return low + (high - low) * rng.random((runs, len(low), k)).transpose(0, 2, 1)


def first(points: Points, k: int, runs: int, rng: np.random.Generator) -> Array:
    """The first k rows, as in tutorial 2."""
    return np.tile(points.counted_rows()[:k], (runs, 1, 1))


STARTS = {"k-means++": plus_plus, "random": random_rows, "box": box, "first": first}


def generator(seed: Seed) -> np.random.Generator:
    if seed is not None and not isinstance(seed, np.random.Generator):
        whole_number(seed, "seed", 0)
    return np.random.default_rng(seed)


def prepare(
    X: ArrayLike, k: int, init: str | ArrayLike, seed: Seed, weights: ArrayLike | None = None, runs: int = 1
) -> tuple[Points, Array]:
    """The checked points, and the (runs, k, d) centres that runs on them start from."""
    k = whole_number(k, "k", 1)
    if k > MAX_K:
        raise ValueError(f"k is {k:,}; the limit is {MAX_K:,}")
    if isinstance(init, str) and init not in STARTS:
        raise ValueError(f"init must be an array or one of {', '.join(map(repr, STARTS))}, not {init!r}")
    given = None if isinstance(init, str) else as_matrix(init, "init")
    points = as_points(X, weights, 0.0 if given is None else magnitude(given, "init"))
    n, d = points.X.shape
    if k > (np.count_nonzero(points.weights) or n):
        require_distinct(points, k)
    if given is None:
        return points, np.ascontiguousarray(STARTS[str(init)](points, k, runs, generator(seed)), np.float64)
    if given.shape != (k, d):
        raise ValueError(f"init must have k = {k} rows and X's {d} columns, but its shape is {given.shape}")
    return points, given.astype(np.float64)[None].repeat(runs, axis=0)


def start(X: ArrayLike, k: int, init: str | ArrayLike = "k-means++", seed: Seed = 0) -> Array:
    """The k x d centres that a fit with the same arguments starts from."""
    return prepare(X, k, init, seed)[1][0]
