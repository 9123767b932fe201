"""How often and how fast the default finds the best answer, against bkmeans: python benchmarks/optima.py DATA

DATA is the folder of third-party data, with optima/ and benchmark/ in it.
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from bkmeans import BKMeans
from common import sse

import kmlab
from kmlab.trials import centroid_index

SOLVERS = [
    lambda X, k, seed: kmlab.kmeans(X, k, seed=seed).centers,
    lambda X, k, seed: BKMeans(n_clusters=k, random_state=seed).fit(X).cluster_centers_,
]


def run(X, k, runs):
    """For kmlab and then bkmeans: the mean ms a fit, and the centres of each run."""
    for solve, count in zip(SOLVERS, runs, strict=True):
        solve(X, k, 0)
        time.sleep(0.1)
        start = time.perf_counter()
        centers = [solve(X, k, seed) for seed in range(count)]
        yield (time.perf_counter() - start) / count * 1e3, centers


def report(name, results, is_right):
    (ours, our_centers), (theirs, their_centers) = results
    right = [f"{sum(map(is_right, runs))} of {len(runs)}" for runs in (our_centers, their_centers)]
    print(f"| {name} | {right[0]} | {ours:.2f} | {right[1]} | {theirs:.2f} | {theirs / ours:.1f} |")


def published_optimum(folder, case):
    X, k, best = np.loadtxt(folder / f"{case['dataset']}.txt"), int(case["k"]), float(case["sse"])
    report(
        f"{case['dataset']}, k={k}", run(X, k, (200, 50)), lambda centers: sse(X, centers) < best * (1 + 1e-9)
    )


def true_clusters(labels_file):
    name = labels_file.name.split(".")[0]
    X, labels = np.loadtxt(labels_file.with_name(f"{name}.txt")), np.loadtxt(labels_file)
    truth = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])
    runs = (100, 20) if len(X) < 10_000 else (30, 5)
    report(name, run(X, len(truth), runs), lambda centers: centroid_index(centers, truth) == 0)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    print("| Data | kmlab right | ms | bkmeans right | ms | Times faster |")
    for case in csv.DictReader((data / "optima" / "published_sse.csv").read_text().splitlines()):
        published_optimum(data / "optima", case)
    for labels_file in sorted((data / "benchmark").glob("*.labels.txt")):
        true_clusters(labels_file)
    print(
        "The 90 points:",
        kmlab.trials.repeat(kmlab.datasets.four_clusters(), 4, 10_000, "k-means++", search=True),
    )
