"""What a new process waits for, the first time ever and later: python benchmarks/startup.py"""

import os
import subprocess
import sys
import tempfile
import time

from kmlab.datasets import LAB

JOBS = {
    "import and a fit": ["-c", "import kmlab; kmlab.kmeans(kmlab.datasets.four_clusters(), 4)"],
    "kmlab cluster": ["-m", "kmlab", "cluster", LAB / "data" / "shoppers.csv"],
    "import and a fit, scikit-learn": [
        "-c",
        "import sklearn.cluster, kmlab; sklearn.cluster.KMeans(4).fit(kmlab.datasets.four_clusters())",
    ],
}


def seconds(arguments, folder):
    start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    for name, arguments in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            first, *later = (seconds(arguments, folder) for _ in range(4))
        print(f"{name}: {first:.1f} s the first time, then {min(later):.2f} s")
