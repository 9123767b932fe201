"""How close `prove` gets, and how soon. Times include the fit, and are the median over the seeds.

The published gaps and times are Sudoso and Aloise's (INFORMS Journal on Computing, 2025), before branching,
with C++ and Gurobi on their own machine. Usage: python benchmarks/proof.py DATA_FOLDER [SECTION ...]
"""

import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.preprocessing import scale

import kmlab

HOUR = 3600
# data, k, gap in percent, seconds
PUBLISHED = [
    ("pr299", 4, 0.00, 89),
    ("pr299", 8, 0.73, 128),
    ("gr666", 2, 0.00, 2905),
    ("gr666", 4, 0.01, 3516),
    ("gr666", 10, 0.01, 963),
    ("u1060", 10, 0.01, 1.87 * HOUR),
    ("u1060", 20, 0.06, 0.23 * HOUR),
    ("u1060", 40, 0.04, 0.06 * HOUR),
    ("u1060", 50, 0.03, 0.04 * HOUR),
    ("fl3795", 50, 0.09, 5.63 * HOUR),
    ("fl3795", 80, 0.01, 2.24 * HOUR),
]


def measure(name, X, k, seeds=1):
    """Print the worst gap over the seeds. Returns the proofs and the time."""
    proofs, times = [], []
    for seed in range(seeds):
        start = time.perf_counter()
        proofs.append(kmlab.prove(X, k, seed=seed))
        times.append(time.perf_counter() - start)
    gap, saved = max(proof.gap for proof in proofs), 1 - proofs[0].fit.sse / kmlab.kmeans(X, k).sse
    title = f"{name} {len(X):,} x {X.shape[1]}, k={k}"
    print(f"{title:38} gap {gap:8.4%} in {median(times):6.3f} s; {saved:.2%} below kmeans", flush=True)
    return proofs, median(times)


def published(folder):
    for name, k, gap, seconds in PUBLISHED:
        _, took = measure(name, np.loadtxt(folder / f"planar/{name}.txt"), k, seeds=5)
        print(f"{'  published':38} gap {gap:7.2f}% in {seconds:6.0f} s, {seconds / took:,.0f} times as long")


def small(folder):
    for data in kmlab.datasets.four_clusters, kmlab.datasets.uniform_3d:
        for k in range(3, 7):
            measure(data.__name__, data(), k, seeds=5)
    for name, k, optimum in pd.read_csv(folder / "optima/published_sse.csv").to_numpy():
        for proof in measure(name, np.loadtxt(folder / f"optima/{name}.txt"), k, seeds=5)[0]:
            assert proof.lower <= optimum
            assert np.isclose(proof.fit.sse, optimum), "the published optimum was missed"


def large(folder):
    for name, k in ("s1", 15), ("s3", 15), ("a3", 50):
        measure(name, np.loadtxt(folder / f"benchmark/{name}.txt"), k, seeds=5)
    measure("birch1", np.loadtxt(folder / "benchmark/birch1.txt"), 100)


def tables(folder):
    """The first 1,000 whole rows of 8 columns, standardised."""
    for name, columns in {
        "winequality-red": "acid|sugar|chlorides|dioxide|density",
        "credit_cards": "^BALANCE|PURCHASES$|^CASH_ADVANCE$|^PURCHASES_FREQ|^PAYMENTS",
        "marketing_campaign": "Income|Recency|Mnt",
    }.items():
        table = pd.read_csv(folder / f"tables/{name}.csv", sep=None, engine="python").filter(regex=columns)
        for k in 3, 5, 8:
            measure(name, scale(table.dropna()[:1000]), k)
    for columns in 4, 8:
        measure("uniform noise", np.random.default_rng(0).random((1000, columns)), 5)


def wide(_):
    measure("standardised wine", scale(load_wine().data), 3, seeds=5)
    measure("standardised breast cancer", scale(load_breast_cancer().data), 2)
    measure("digits", load_digits().data, 10)
    measure("normal noise", np.random.default_rng(0).normal(size=(200, 2000)), 5)


if __name__ == "__main__":
    kmlab.prove(kmlab.datasets.four_clusters(), 5)  # loads the kernels
    for section in published, small, large, tables, wide:
        if section.__name__ in (sys.argv[2:] or [section.__name__]):
            section(Path(sys.argv[1]))
