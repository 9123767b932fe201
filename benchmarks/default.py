"""kmlab's default against scikit-learn's default and its best of ten: python benchmarks/default.py"""

from common import best_time, chosen_shapes, make, name, sse
from sklearn.cluster import KMeans

import kmlab


def compare(shape):
    X, k = make(*shape), shape[3]
    kmlab.kmeans(X, k, progress=False)  # may compile
    ours, fit = best_time(lambda: kmlab.kmeans(X, k, progress=False))
    cells = [name(shape), f"{ours * 1e3:.1f}"]
    for starts in 1, 10:
        peer = KMeans(k, n_init=starts, random_state=0)
        theirs, model = best_time(lambda peer=peer: peer.fit(X))
        cells += [f"{theirs / ours:.1f}", f"{sse(X, model.cluster_centers_) / sse(X, fit.centers) - 1:+.3%}"]
    print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    print("| Shape | kmlab, ms | Times faster than one start | Its SSE | Than ten starts | Their SSE |")
    for shape in chosen_shapes():
        compare(shape)
