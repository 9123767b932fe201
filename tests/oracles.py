"""Slow, obvious answers to compare kmlab with."""

from itertools import product

import numpy as np


def squared_distances(X, centers):
    return ((np.asarray(X, float)[:, None] - centers) ** 2).sum(axis=2)


def sse_of(X, labels):
    return sum(((X[labels == j] - X[labels == j].mean(axis=0)) ** 2).sum() for j in set(labels))


def brute_force_sse(X, k):
    return min(sse_of(X, np.array((0, *rest))) for rest in product(range(k), repeat=len(X) - 1))


def groups(labels):
    """A partition, whatever its clusters are called."""
    return {frozenset(np.flatnonzero(np.asarray(labels) == j)) for j in set(labels)}


def assert_fixed_point(X, fit):
    X = np.asarray(X, float).reshape(len(X), -1)
    distances = squared_distances(X, fit.centers)
    own = distances[np.arange(len(X)), fit.labels]
    assert fit.converged
    assert fit.sizes.all()
    assert (own <= distances.min(axis=1) * (1 + 1e-12)).all()
    assert (fit.predict(X) == fit.labels).all()
    for j, center in enumerate(fit.centers):
        members = X[fit.labels == j]
        np.testing.assert_allclose(center, members.mean(axis=0), rtol=0, atol=1e-11 * np.abs(members).max())
    np.testing.assert_allclose(fit.sse, own.sum(), rtol=1e-9, atol=1e-300)


def blobs(n, d, k, seed=0, spread=10):
    rng = np.random.default_rng(seed)
    labels = rng.integers(k, size=n)
    return rng.uniform(-spread, spread, (k, d))[labels] + rng.normal(size=(n, d)), labels
