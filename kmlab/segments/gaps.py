"""Rows that lack some of their values. A gap is NaN."""

import numpy as np

from kmlab.engine.partition import nearest_labels

CELLS = 2**20  # in a block of work, which then stays in the processor's cache
COMPARISONS, FEWEST_DONORS, MOST_DONORS = 10**8, 300, 3000  # about half a second's worth
NEAR = 0.5  # a squared distance, as a share of a column's variance


def nearest_centers(points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre and its distance, both in the coordinates that the row has."""
    labels, distances = np.empty(len(points), np.int64), np.empty(len(points))
    step = CELLS // points.shape[1] + 1
    for rows in (slice(first, first + step) for first in range(0, len(points), step)):
        block = points[rows]
        gaps = np.isnan(block)
        nearest = nearest_labels(np.where(gaps, 0.0, block), centers)
        if (partial := gaps.any(axis=1)).any():
            squares = [np.nansum((block[partial] - center) ** 2, axis=1) for center in centers]
            nearest[partial] = np.argmin(squares, axis=0)
        offsets = np.where(gaps, 0.0, block - centers[nearest])
        labels[rows], distances[rows] = nearest, np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    return labels, distances


def filled(points: np.ndarray) -> np.ndarray:
    """The points with each gap filled from a similar row that has the value.

    The search for centres needs whole rows. A column's mean would pile the rows with gaps up between the
    groups, where they would pass for another.
    """
    gaps = np.isnan(points)
    if not gaps.any():
        return points
    mean = np.nanmean(points, axis=0)
    whole = np.where(gaps, mean, points)
    count = int(np.clip(COMPARISONS // gaps.sum(), FEWEST_DONORS, MOST_DONORS))
    rng = np.random.default_rng(0)
    picked = rng.permutation(len(points))[:count]
    donors, lacks = whole[picked] - mean, gaps[picked]
    squares = donors**2 + lacks * donors.var(axis=0)  # what a donor lacks counts as an average difference
    slack = NEAR * donors.var(axis=0).mean()
    takers = np.flatnonzero(gaps.any(axis=1))
    for rows in np.array_split(takers, len(takers) * len(donors) // CELLS + 1):
        distances = ~gaps[rows] @ squares.T - 2 * (whole[rows] - mean) @ donors.T  # less a constant
        # Any of the near donors will do. Always taking the nearest would turn chance into clumps.
        distances += slack * rng.random(distances.shape)
        for j in np.flatnonzero(gaps[rows].any(axis=0) & ~lacks.all(axis=0)):
            needy = gaps[rows, j]
            nearest = np.where(lacks[:, j], np.inf, distances[needy]).argmin(axis=1)
            whole[rows[needy], j] = points[picked[nearest], j]
    return whole
