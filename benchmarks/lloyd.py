"""Plain Lloyd against each peer, from the same start to the same fixed point: python benchmarks/lloyd.py"""

import statistics
import warnings

import faiss
import numpy as np
from common import best_time, chosen_shapes, make, name, sse
from sklearn.cluster import KMeans
from sklearnex.cluster import KMeans as IntelKMeans

import kmlab


def with_faiss(X, start, passes):
    """faiss has no test for convergence, so it is told the number of passes. It is not asked for labels."""
    k, d = start.shape
    model = faiss.Kmeans(d, k, niter=passes, max_points_per_centroid=len(X), min_points_per_centroid=1)
    model.train(X, init_centroids=start.astype("float32"))
    return model.centroids


def compare(shape):
    X, k = make(*shape), shape[3]
    distinct = np.unique(X[np.random.default_rng(1).choice(len(X), 2 * k, replace=False)], axis=0)
    start = np.random.default_rng(1).permutation(distinct)[:k]
    kmlab.kmeans(X, k, init=start, search=False, progress=False)  # may compile
    ours, fit = best_time(lambda: kmlab.kmeans(X, k, init=start, search=False, progress=False))
    # Rounding can lead a peer down a longer path, and it must not be charged for that.
    options = {"init": start, "n_init": 1, "tol": 0, "max_iter": fit.n_iter}
    peers = {
        "lloyd": lambda: KMeans(k, **options).fit(X).cluster_centers_,
        "elkan": lambda: KMeans(k, algorithm="elkan", **options).fit(X).cluster_centers_,
        "intelex": lambda: IntelKMeans(k, **options).fit(X).cluster_centers_,
        "faiss": lambda: with_faiss(X, start, fit.n_iter),
    }
    results = {peer: best_time(run) for peer, run in peers.items()}
    peer = min(results, key=lambda peer: results[peer][0])
    theirs, centers = results[peer]
    difference = sse(X, centers) / sse(X, fit.centers) - 1
    times = f"{ours * 1e3:.2f} | {peer} {theirs * 1e3:.2f} | {theirs / ours:.1f}"
    print(f"| {name(shape)} | {fit.n_iter} | {times} | {difference:.0e} |")
    return theirs / ours


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Shape | Passes | kmlab, ms | Fastest peer, ms | Times faster | Peer's SSE, relative |")
    ratios = [compare(shape) for shape in chosen_shapes()]
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}")
