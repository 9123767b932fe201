"""Times kmlab.KMeans against scikit-learn's, method by method: python benchmarks/estimator.py

"fit" starts both from the same centres and runs both to a fixed point, so the results are equal.
"fit, n_init=10" is each library's way to a good optimum. "fit, defaults" is a search against one start.
The last column is kmlab's SSE over scikit-learn's.
"""

import timeit
from functools import partial

import numpy as np
import sklearn.cluster
from sklearn.datasets import make_blobs

import kmlab

SHAPES = [
    (150, 4, 3, np.float64),
    (5_000, 2, 15, np.float64),
    (200_000, 10, 8, np.float64),
    (100_000, 32, 64, np.float32),
    (5_000, 784, 32, np.float64),
    (20_000, 128, 256, np.float32),
]


def seconds(call):
    call()  # may compile or load
    first = timeit.timeit(call, number=1)
    return min(timeit.repeat(call, number=1, repeat=int(np.clip(0.3 / first, 1, 200))))


def main():
    print(f"{'n x d, k':26}{'method':16}{'kmlab ms':>10}{'sklearn ms':>12}{'speed-up':>10}")
    for n, d, k, dtype in SHAPES:
        X = make_blobs(n, d, centers=k, cluster_std=2.0, random_state=0)[0].astype(dtype)
        start = kmlab.kmeans(X, k, search=False, max_iter=1).centers
        libraries = kmlab.KMeans, sklearn.cluster.KMeans
        same = [library(k, init=start, n_init=1, tol=0, max_iter=10_000) for library in libraries]
        best = [library(k, n_init=10, random_state=0) for library in libraries]
        plain = [library(k, random_state=0) for library in libraries]
        jobs = [(method, method, same) for method in ("fit", "predict", "transform", "score")]
        for name, method, models in [*jobs, ("fit, n_init=10", "fit", best), ("fit, defaults", "fit", plain)]:
            ours, theirs = (seconds(partial(getattr(model, method), X)) for model in models)
            errors = [((X - model.cluster_centers_[model.labels_]) ** 2).sum(dtype=float) for model in models]
            shape = f"{n} x {d}, {k} {dtype.__name__}"
            figures = (
                f"{ours * 1e3:10.2f}{theirs * 1e3:12.2f}{theirs / ours:10.1f}{errors[0] / errors[1]:9.4f}"
            )
            print(f"{shape:26}{name:16}{figures}", flush=True)


if __name__ == "__main__":
    main()
