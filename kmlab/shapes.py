"""Data that k-means finds hard. Each shape gives points and their true groups.

`severity` runs from 0, which k-means handles, to 1, which it does not.
"""

from collections.abc import Callable

import numpy as np

Labelled = tuple[np.ndarray, np.ndarray]
Shape = Callable[[float, int], Labelled]


def rings(severity: float = 1.0, seed: int = 0) -> Labelled:
    """A small ring, and an arc that grows until it closes round it."""
    truth = np.repeat([0, 1], [100, 200])
    turn = np.concatenate([np.linspace(-1, 1, 100), np.linspace(-1, 1, 200) * (0.1 + 0.9 * severity)])
    circle = np.column_stack([np.cos(np.pi * turn), np.sin(np.pi * turn)])
    noise = np.random.default_rng(seed).normal(0, 0.15, circle.shape)
    return circle * np.where(truth, 4, 1)[:, None] + noise, truth


def stretched(severity: float = 1.0, seed: int = 0) -> Labelled:
    """Three groups drawn out into parallel diagonal streaks."""
    X, truth = _blobs([(0, -2.5), (0, 0), (0, 2.5)], [(0.3 + 3.2 * severity, 0.3)] * 3, seed)
    return X @ np.array([[1, 1], [-1, 1]]) / np.sqrt(2), truth


def unequal_spread(severity: float = 1.0, seed: int = 0) -> Labelled:
    """Two tight groups beside one that swells."""
    return _blobs(
        [(0, 0), (6, 0.9), (6, -0.9)], [(0.25 + 2.5 * severity,) * 2, (0.25, 0.25), (0.25, 0.25)], seed
    )


def unequal_units(severity: float = 1.0, seed: int = 0) -> Labelled:
    """Four round groups, with the first column measured in a unit up to 100 times smaller."""
    X, truth = _blobs([(-1, -1), (1, -1), (-1, 1), (1, 1)], [(0.25, 0.25)] * 4, seed)
    return X * (100**severity, 1), truth


def outliers(severity: float = 1.0, seed: int = 0) -> Labelled:
    """Three groups, and nine strays (group -1) that drift away from them."""
    X, truth = _blobs(
        [(-2, 0), (2, 0), (0, 3.5), (5 + 15 * severity,) * 2], [(0.5, 0.5)] * 3 + [(1.5, 1.5)], seed
    )
    return X[:309], np.where(truth < 3, truth, -1)[:309]


def agreement(truth: np.ndarray, labels: np.ndarray) -> float:
    """The adjusted Rand index, to two places, over the points in a true group: 1 is perfect, 0 chance."""
    from sklearn.metrics import adjusted_rand_score

    return round(adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]), 2) + 0.0  # never -0.0


def _blobs(means: list, spreads: list, seed: int) -> Labelled:
    truth = np.repeat(range(len(means)), 100)
    return np.random.default_rng(seed).normal(np.array(means)[truth], np.array(spreads)[truth]), truth
