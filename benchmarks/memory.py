"""Extra memory for a memory-mapped 20,000,000 x 8 float32 file, on Linux: python benchmarks/memory.py [K]"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from common import make

import kmlab

ROWS = 20_000_000


def own_bytes():
    """Resident memory, less the pages of mapped files."""
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared


def peak_during(function):
    before = peak = own_bytes()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(function)
        while not call.done():
            peak = max(peak, own_bytes())
            time.sleep(0.002)
    return peak - before, call.result()


if __name__ == "__main__":
    k = int(sys.argv[1]) if sys.argv[1:] else 16
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), make("clustered", ROWS, 8, 16, "float32"))
        X = np.load(Path(folder, "X.npy"), mmap_mode="r")
        kmlab.kmeans(X[:20_000], k)
        for search in False, True:
            start = time.perf_counter()
            extra, fit = peak_during(lambda search=search: kmlab.kmeans(X, k, search=search, progress=False))
            print(
                f"search={search}: {extra / ROWS:.1f} bytes a row, {time.perf_counter() - start:.1f} s, {fit}"
            )
