"""kmlab's default against scikit-learn's best of ten: python benchmarks/default.py"""

from common import best_time, chosen_shapes, make, name, sse
from sklearn.cluster import KMeans

import kmlab


def compare(shape):
    X, k = make(*shape), shape[3]
    kmlab.kmeans(X[::2], 2)
    ours, fit = best_time(lambda: kmlab.kmeans(X, k, progress=False))
    theirs, model = best_time(lambda: KMeans(k, n_init=10, random_state=0).fit(X))
    excess = sse(X, model.cluster_centers_) / sse(X, fit.centers) - 1
    print(f"| {name(shape)} | {ours * 1e3:.1f} | {theirs * 1e3:.1f} | {theirs / ours:.1f} | {excess:+.4%} |")


if __name__ == "__main__":
    print("| Shape | kmlab, ms | scikit-learn, ms | Times faster | scikit-learn's SSE, relative |")
    for shape in chosen_shapes():
        compare(shape)
