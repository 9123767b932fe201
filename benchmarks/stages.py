"""What each stage of the search gains, by switching it off: python benchmarks/stages.py

Each cell is the mean SSE over the seeds, above the lowest that any run found, and the time as a share of
the whole search's.
"""

import time
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from common import make
from sklearn.datasets import load_iris

import kmlab
from kmlab.search import budget
from kmlab.search.climb import Climb

STAGES = {
    "Nothing": nullcontext(),
    "Hartigan's moves": patch.object(Climb, "polish", lambda self: False),
    "Relocations": patch.object(budget, "PATIENCE", 0),
    "Restarts": patch.object(budget, "RESTARTS", 0),
    "The cells' second pass": patch.object(budget, "FLAT_D", np.inf),
    "Momentum": patch.object(budget, "MOMENTUM", 0),
    "Rivals": patch.object(budget, "RIVALS", 0),
}


def uneven(n, d, k):
    """Groups that touch, the largest twenty times the smallest."""
    rng, shares = np.random.default_rng(0), np.geomspace(1, 20, k)
    return rng.normal(0, 2.7, (k, d))[rng.choice(k, n, p=shares / shares.sum())] + rng.normal(size=(n, d))


CASES = {
    "iris, k=10": (load_iris().data, 10, 200),
    "uniform 1,000 x 8, k=8": (make("uniform", 1000, 8, 8, "float64"), 8, 30),
    "uneven 50,000 x 10, k=100": (uneven(50_000, 10, 100), 100, 6),
    "uniform 30,000 x 8, k=16": (make("uniform", 30_000, 8, 16, "float32"), 16, 16),
    "uniform 30,000 x 32, k=64": (make("uniform", 30_000, 32, 64, "float32"), 64, 3),
}


def run(X, k, seeds, switch):
    with switch:
        start = time.perf_counter()
        errors = [kmlab.kmeans(X, k, seed=seed, progress=False).sse for seed in range(seeds)]
        return np.array(errors), time.perf_counter() - start


if __name__ == "__main__":
    print("| Data |", " | ".join(STAGES), "|")
    for name, (X, k, seeds) in CASES.items():
        kmlab.kmeans(X, k, progress=False)
        errors, times = zip(*(run(X, k, seeds, switch) for switch in STAGES.values()), strict=True)
        cells = [
            f"{e.mean() / np.min(errors) - 1:.3%}, {t / times[0]:.2f}"
            for e, t in zip(errors, times, strict=True)
        ]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
