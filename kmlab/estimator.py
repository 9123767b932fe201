"""KMeans: a scikit-learn estimator over kmeans(), so that changing the import is enough."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .engine import Array
from .engine.partition import nearest
from .engine.points import Points, as_points, unmasked, whole_number
from .engine.table import distance_table
from .fit import MAX_ITER, kmeans
from .result import Fit
from .seeding import generator

MAX_SPARSE_CELLS = 250_000_000  # 2 GB once dense
RESTARTS_PER_SEARCH = 10


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """k-means with the parameters, attributes and methods of `sklearn.cluster.KMeans`, and these differences:

    search    look beyond the local optimum. "auto" does, unless `init` is an array.
    n_init    one search stands for ten restarts, so n_init=10 is one search and n_init=100 is ten.
    max_iter  is high by default. A fit that it cuts short gives a ConvergenceWarning.
    tol, copy_x, algorithm
              change nothing: every fit runs until no row moves, never alters X, and prunes as Elkan's does.

    Sparse input is made dense, up to 250 million cells.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike | Callable[..., ArrayLike] = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = MAX_ITER,
        tol: float = 0.0,
        verbose: int = 0,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        search: bool | str = "auto",
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter = n_clusters, init, n_init, max_iter
        self.tol, self.verbose, self.random_state = tol, verbose, random_state
        self.copy_x, self.algorithm, self.search = copy_x, algorithm, search

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        rows, k = self._rows(X, reset=True), whole_number(self.n_clusters, "n_clusters", 1)
        if len(rows) < k:
            raise ValueError(f"n_samples={len(rows)} should be >= n_clusters={k}")
        search, runs = self._plan()
        state = self.random_state
        if not isinstance(state, int | np.integer | np.random.Generator):
            state = check_random_state(state).randint(2**31)
        rng, weights = generator(state), _weights(sample_weight, rows)
        legacy = np.random.RandomState(rng.integers(2**31)) if callable(self.init) else None

        def run() -> Fit:
            init = self.init(rows, k, random_state=legacy) if callable(self.init) else self.init
            fit = kmeans(rows, k, init, search, weights, self.max_iter, rng, progress=bool(self.verbose))
            if self.verbose:
                print(fit)
            return fit

        try:
            best = min((run() for _ in range(runs)), key=lambda fit: fit.sse)
        except ValueError as error:
            distinct = np.unique(as_points(rows, weights).counted_rows(), axis=0)
            if len(distinct) >= k:
                raise
            # scikit-learn's contract is a fit all the same. A repeated centre never wins a row.
            warnings.warn(f"{error}; the spare centres are repeats", ConvergenceWarning, stacklevel=2)
            best = kmeans(rows, len(distinct), distinct, search=False, weights=weights)
            best = replace(best, centers=best.centers.take(np.arange(k), axis=0, mode="clip"))
        if not best.converged:
            message = f"max_iter={self.max_iter} ended the fit before it converged"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.cluster_centers_, self._exact_centers = best.centers.astype(rows.dtype), best.centers
        self.labels_, self.inertia_, self.n_iter_ = best.labels, best.sse, best.n_iter
        self._n_features_out = k
        return self

    def fit_predict(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: ArrayLike) -> Array:
        """The label of each row's nearest centre."""
        return nearest(*self._against_centers(X)).labels

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the sum of squared distances from the rows to their nearest centres."""
        points, centers = self._against_centers(X, sample_weight)
        return -float(nearest(points, centers).sse(centers))

    def transform(self, X: ArrayLike) -> Array:
        """The distance from each row to each centre."""
        return distance_table(*self._against_centers(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _plan(self) -> tuple[bool, int]:
        """Whether to search, and how many fits to take the best of."""
        for name, allowed in ("algorithm", ("lloyd", "elkan")), ("search", ("auto", True, False)):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}")
        if not isinstance(self.tol, float | int | np.number) or not self.tol >= 0:
            raise ValueError(f"tol must be a number, 0 or more, not {self.tol!r}")
        drawn = isinstance(self.init, str) or callable(self.init)
        search = drawn if self.search == "auto" else bool(self.search)
        usual = 10 if drawn and self.init != "k-means++" else 1
        restarts = usual if self.n_init == "auto" else whole_number(self.n_init, "n_init", 1)
        return search, math.ceil(restarts / RESTARTS_PER_SEARCH) if search else restarts if drawn else 1

    def _rows(self, X: Any, reset: bool) -> Array:
        """X as a dense array of floats. kmeans() looks for NaN itself, and says where it is."""
        X = unmasked(X)
        ready = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in (np.float64, np.float32)
        rules = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}
        rows = validate_data(self, X, reset=reset, skip_check_array=ready, **rules)
        if issparse(rows) and math.prod(rows.shape) > MAX_SPARSE_CELLS:
            raise ValueError(f"X is too large to make dense, {rows.shape}; reduce it with TruncatedSVD first")
        return rows.toarray() if issparse(rows) else rows

    def _against_centers(self, X: ArrayLike, weights: ArrayLike | None = None) -> tuple[Points, Array]:
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        rows, shown = self._rows(X, reset=False), np.asarray(self.cluster_centers_)
        # Centres rounded to float32 could give other labels than the fit did; ones the user has set are kept.
        centers = getattr(self, "_exact_centers", shown)
        centers = np.array(
            centers if np.array_equal(centers.astype(shown.dtype), shown) else shown, float, order="C"
        )
        if centers.shape[1:] != rows.shape[1:] or not len(centers):
            raise ValueError(f"X has {rows.shape[1]} columns, but cluster_centers_ has shape {centers.shape}")
        return as_points(rows, _weights(weights, rows), float(np.abs(centers).max())), centers


def _weights(weights: ArrayLike | None, rows: Array) -> ArrayLike | None:
    """scikit-learn takes one number for all rows."""
    return np.full(len(rows), weights) if np.isscalar(weights) else weights
