"""The silhouette: how much nearer a row is to its own cluster than to the next, from -1 to 1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .engine import Array
from .engine.kernels.pairs import distance_sums
from .engine.points import as_matrix, magnitude, whole_number
from .engine.threads import share
from .seeding import Seed, generator

EXACT_ROWS = 10_000
LEAST_SAMPLED = 50  # of any cluster that has as many
BATCH = 256  # rows measured at once; they fit the processor's nearest cache


def silhouette(X: ArrayLike, labels: ArrayLike, seed: Seed = 0, exact_rows: int = EXACT_ROWS) -> float:
    """The mean silhouette of the rows, less those labelled -1.

    Beyond `exact_rows` it is estimated on a sample of about that size, with rows of every cluster.
    """
    matrix, clusters = _checked(X, labels)
    rng, sizes = generator(seed), np.array([len(members) for members in clusters])
    quotas = np.maximum(LEAST_SAMPLED, sizes * whole_number(exact_rows, "exact_rows", 1) // sizes.sum())
    clusters = [
        rng.choice(members, quota, replace=False) if quota < len(members) else members
        for members, quota in zip(clusters, quotas, strict=True)
    ]
    values = _silhouettes(matrix, clusters, np.ones(len(matrix), bool))
    return float(np.average([values[members].mean() for members in clusters], weights=sizes))


def silhouettes(X: ArrayLike, labels: ArrayLike, rows: ArrayLike | None = None) -> Array:
    """The silhouette of each row, or of X[rows]: 0 if alone in its cluster, NaN if labelled -1.

    The time grows as len(rows) * len(X), so name the rows when X is large.
    """
    matrix, clusters = _checked(X, labels)
    wanted = np.zeros(len(matrix), bool)
    chosen: Any = slice(None) if rows is None else (rows,)
    try:
        wanted[chosen] = True
    except IndexError:
        raise ValueError(
            f"rows must be row numbers below {len(matrix):,}, or a mask of that length"
        ) from None
    return _silhouettes(matrix, clusters, wanted)[chosen]


def _checked(X: ArrayLike, labels: ArrayLike) -> tuple[Array, list[Array]]:
    """X, and the row numbers of each cluster."""
    matrix, names = as_matrix(X, "X"), np.asarray(labels)
    magnitude(matrix, "X")
    if names.shape != (len(matrix),):
        raise ValueError(f"labels must have one value for each of the {len(matrix)} rows, not {names.shape}")
    if names.dtype.kind == "O":  # a column of text, whose gaps are None, NaN or NA
        import pandas as pd

        names, missing = names.astype(str), pd.isna(names)
    else:
        missing = names != names
    if missing.any():
        raise ValueError(f"labels has a missing value at row {missing.argmax()}; -1 leaves a row out")
    order = names.argsort(kind="stable")
    clusters = np.split(order, np.flatnonzero(np.not_equal(names[order[1:]], names[order[:-1]])) + 1)
    clusters = [members for members in clusters if str(names[members[0]]) not in ("-1", "-1.0")]
    if len(clusters) < 2:
        raise ValueError(f"a silhouette needs at least 2 clusters, but the labels have {len(clusters)}")
    return matrix, clusters


def _silhouettes(X: Array, clusters: list[Array], wanted: Array) -> Array:
    grouped = X[np.concatenate(clusters)].astype(np.float64, copy=False)
    sizes = np.array([len(members) for members in clusters])
    edges, values = np.append(0, sizes.cumsum()), np.full(len(X), np.nan)
    batches = []
    for j, members in enumerate(clusters):
        # Measured from its own cluster's mean and in its units, a row loses nothing to float32.
        own, places = grouped[edges[j] : edges[j + 1]], np.flatnonzero(wanted[members])
        origin = own.mean(axis=0)
        scale = 1 / max(np.abs(own - origin).max(), 1e-300)
        batches += [(j, places[i : i + BATCH], origin, scale) for i in range(0, len(places), BATCH)]

    def measure(first: int, last: int) -> None:
        for j, places, origin, scale in batches[first:last]:
            sums = distance_sums(grouped, edges, edges[j] + places, origin, scale)
            inside = sums[j] / max(sizes[j] - 1, 1)
            sums[j] = np.inf
            outside = (sums / sizes[:, None]).min(axis=0)
            ratio = np.minimum(inside, outside) / np.maximum(np.maximum(inside, outside), 1e-300)
            values[clusters[j][places]] = np.sign(outside - inside) * (1 - ratio) * (sizes[j] > 1)

    share(measure, len(batches), sum(len(batch[1]) for batch in batches) * len(grouped) * (X.shape[1] + 4))
    return values
