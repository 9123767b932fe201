"""choose_k(): how many clusters the data supports, and the evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .fit import Fit, kmeans
from .metrics import silhouette
from .points import as_matrix


@dataclass(frozen=True, eq=False)
class Choice:
    k: int  # 1 means no clear clusters
    runner_up: int | None
    table: pd.DataFrame
    stability: float
    fit: Fit
    summary: str


def choose_k(X: ArrayLike, ks: Iterable[int] | None = None, seed: int = 0) -> Choice:
    """Fit each k and pick the one that most outdoes uniform data of the same spread."""
    X, rng = as_matrix(X, "X"), np.random.default_rng(seed)
    rows = X[rng.permutation(len(X))[:8000]]
    n, most = len(rows), len(np.unique(rows, axis=0))
    ks = sorted({1, *(range(1, min(20, n // 4, most - 1) + 1) if ks is None else ks)})
    spread = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) * (12 / n) ** 0.5
    uniform = rng.random((n, len(spread))) * spread
    fits = {k: kmeans(rows, k, seed=seed) for k in ks}
    sse = pd.Series({k: fit.sse for k, fit in fits.items()}).rename_axis("k")
    gap = np.log([kmeans(uniform, k).sse for k in ks] / sse)
    table = pd.DataFrame(
        {
            "sse": sse * len(X) / n,
            "calinski_harabasz": (sse[1] / sse - 1) * (len(X) - sse.index) / (sse.index - 1),
            "silhouette": {k: silhouette(rows, fits[k].labels) for k in ks[1:]},
            "score": gap - gap[1],
        }
    ).rename_axis("k")
    k, *others = (table.score - 0.1 * (table.index > 1)).sort_values(ascending=False).index
    half = kmeans(rows[: max(n // 2, 2 * k)], k)
    stability = float(pd.crosstab(half.predict(rows), fits[k].labels).max().sum() / n)
    summary = "There are no clear clusters." if k == 1 else f"The data has {k} clusters."
    return Choice(
        int(k), int(others[0]) if others else None, table, stability, kmeans(X, k, seed=seed), summary
    )
