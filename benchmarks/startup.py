"""What a new process waits for: python benchmarks/startup.py"""

import os
import subprocess
import sys
import tempfile

FIT = "import kmlab; kmlab.kmeans(kmlab.datasets.four_clusters(), 4)"
EVERY_KERNEL = """
import kmlab, numpy
for kind in "float64", "float32":
    X = numpy.random.default_rng(0).random((10_000, 2)).astype(kind)
    kmlab.metrics.silhouette(X[:99], kmlab.kmeans(X, 4).labels[:99])
"""
PEER = "import sklearn.cluster, kmlab; sklearn.cluster.KMeans(4).fit(kmlab.datasets.four_clusters())"


def seconds(code, cache):
    timed = f"import time; start = time.perf_counter()\n{code}\nprint(time.perf_counter() - start)"
    return float(
        subprocess.check_output([sys.executable, "-c", timed], env=os.environ | {"NUMBA_CACHE_DIR": cache})
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as other_cache:
        print(f"import kmlab: {seconds('import kmlab', cache):.2f} s")
        print(f"first fit ever, which compiles: {seconds(FIT, cache):.1f} s")
        print(
            f"compiling for both float types, silhouette included: {seconds(EVERY_KERNEL, other_cache):.1f} s"
        )
        print(f"import and first fit of a later process: {min(seconds(FIT, cache) for _ in range(3)):.2f} s")
        print(f"the same with scikit-learn: {min(seconds(PEER, cache) for _ in range(3)):.2f} s")
