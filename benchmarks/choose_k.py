"""How often choose_k is right, and how fast: python benchmarks/choose_k.py PART [DATA_FOLDER]

speed      the reference sets, against a scikit-learn loop over the same range; then the silhouette alone
labelled   how near the choice comes to the best k on tables with known groups; then samples of Mall
blobs      generated clusters of unequal size and spread, k from 2 to 100
shapeless  uniform and Gaussian data, where the answer is 1
"""

import argparse
import timeit
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale

import kmlab

TRUE_K = {"s1": 15, "s3": 15, "a1": 20, "a3": 50, "unbalance": 8}


def timed(function, *arguments, tries=1):
    """The result and the shortest time."""
    results = []
    seconds = min(timeit.repeat(lambda: results.append(function(*arguments)), number=1, repeat=tries))
    return results[0], seconds


def sklearn_loop(X, ks):
    return max(ks, key=lambda k: silhouette_score(X, KMeans(k, n_init=10, random_state=0).fit_predict(X)))


def choose_with_table(X, seed):
    """The choice and its range. Asking for the table makes kmlab pay for silhouettes, as the peer does."""
    choice = kmlab.choose_k(X, seed=seed)
    return choice.k, choice.table.index[1:]


def make_blobs(k, d, rng, rows=60, apart=10):
    """k Gaussian clusters, up to 11 times unequal in size and 2.3 times in spread, at least `apart` apart."""
    centers, side = np.zeros((1, d)), apart * k ** (1 / d)
    while len(centers) < k:
        center, side = rng.random(d) * side, side * 1.001
        if np.linalg.norm(centers - center, axis=1).min() >= apart:
            centers = np.vstack([centers, center])
    labels = np.repeat(np.arange(k), (rows * np.exp(rng.uniform(-1.2, 1.2, k))).astype(int))
    return centers[labels] + rng.uniform(0.6, 1.4, (k, 1))[labels] * rng.normal(size=(len(labels), d))


def speed(folder, seeds):
    sets = {
        "four_clusters": (kmlab.datasets.four_clusters(), 4),
        "uniform_3d": (kmlab.datasets.uniform_3d(), 3),
    }
    if folder:
        sets |= {name: (np.loadtxt(folder / "benchmark" / f"{name}.txt"), k) for name, k in TRUE_K.items()}
    X = sets["four_clusters"][0]
    choose_with_table(X, 0), sklearn_loop(X, [2])  # loads both libraries
    for name, (X, k) in sets.items():
        tries = 5 if len(X) < 1000 else 1  # short times are noisy
        runs = [timed(choose_with_table, X, seed, tries=tries) for seed in range(seeds)]
        choices, times = zip(*runs, strict=True)
        ks, ours = choices[0][1], np.median(times)
        their_k, theirs = timed(sklearn_loop, X, ks, tries=tries)
        print(
            f"{name:14} k={k:2} in {sum(got == k for got, _ in choices)}/{seeds} seeds, range 2..{ks[-1]},"
            f" {ours:.3f} s; scikit-learn k={their_k}, {theirs:.3f} s; {theirs / ours:.1f}x",
            flush=True,
        )
    rng = np.random.default_rng(0)
    large = {f"{k} blobs": make_blobs(k, 10, rng, 1_600_000 // k) for k in (8, 80)}
    large["Gaussian"] = rng.normal(size=(10**6, 10))
    for name, X in large.items():
        choice, ours = timed(kmlab.choose_k, rng.permutation(X)[: 10**6])
        print(f"{name}, 1,000,000 x 10: k={choice.k}, {ours:.2f} s")
    for n, d in (90, 2), (5000, 2), (10_000, 32), (3000, 784):
        X, labels = rng.random((n, d)), rng.integers(8, size=n)
        (a, ours), (b, theirs) = (
            timed(f, X, labels, tries=3) for f in (kmlab.metrics.silhouette, silhouette_score)
        )
        print(
            f"silhouette, {n} x {d}: {ours * 1e3:.1f} ms, {theirs / ours:.1f}x, difference {abs(a - b):.0e}"
        )


def shares(X, truth):
    """The ARI of each rule's k, as a share of the best k's; nothing if even that is poor."""
    ks = range(1, int(1.3 * truth.max()) + 10)
    ari = cache(lambda k: adjusted_rand_score(truth[truth > 0], kmlab.kmeans(X, k).labels[truth > 0]))
    choice, best = kmlab.choose_k(X), max(map(ari, ks))
    rules = {"division": choice.division, "k": choice.k, "silhouette": choice.table["silhouette"].idxmax()}
    return {rule: ari(k) / best for rule, k in rules.items()} if best > 0.5 else {}


def labelled(folder, _):
    for scaling, scaled in ("raw", np.asarray), ("standardised", scale):
        found = {}
        for path in sorted((folder / "labelled").glob("*.labels.txt")):
            name = path.name.removesuffix(".labels.txt")
            found[name] = shares(scaled(np.loadtxt(path.with_name(f"{name}.txt"))), np.loadtxt(path))
        table = pd.DataFrame(found).T.dropna()
        print(table.round(2), f"{scaling}, {len(table)} tables: {table.mean().round(3).to_dict()}", sep="\n")
    mall = pd.read_csv(folder / "tables" / "Mall_Customers.csv").iloc[:, -2:]
    fives = sum(kmlab.choose_k(mall.sample(frac=0.9, random_state=seed)).k == 5 for seed in range(100))
    print(f"Mall, 90% samples: k=5 in {fives}/100")


def blobs(_, seeds):
    for d in 1, 2, 10, 50:
        cases = list(product((2, 3, 5, 8, 13, 21, 34, 60, 100), range(seeds)))
        found = [kmlab.choose_k(make_blobs(k, d, np.random.default_rng([k, d, seed]))).k for k, seed in cases]
        missed = [f"{got} for {k}" for (k, _), got in zip(cases, found, strict=True) if got != k]
        print(f"d={d:2}: right in {len(cases) - len(missed)}/{len(cases)}", *missed, sep="; ", flush=True)


def shapeless(_, seeds):
    for n in 20, 50, 300, 3000:
        right = {}
        for kind, d, seed in product(("uniform", "normal"), (1, 2, 3, 10, 50), range(seeds)):
            rng = np.random.default_rng([n, d, seed])
            X = getattr(rng, kind)(size=(n, d))
            X = (X, X * np.exp(rng.uniform(-1.5, 1.5, d)), X @ rng.normal(size=(d, d)))[seed % 3]
            right.setdefault(f"{kind} d={d}", []).append(kmlab.choose_k(X).k == 1)
        worst = min(right, key=lambda name: sum(right[name]))
        overall = np.mean(list(right.values()))
        print(f"n={n}: k=1 in {overall:.1%}; worst {worst}, {sum(right[worst])}/{seeds}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, labelled, blobs, shapeless)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.folder, arguments.seeds)
