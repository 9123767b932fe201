"""How good the segments of `kmlab.cluster` are under its defaults, from file to labels.

python benchmarks/segments.py DATA

DATA holds `labelled/` and `tables/Mall_Customers.csv`. A table's score is the ARI of the default result as a
share of the best ARI that any k gives, raw, standardised or as kmlab prepares it. Tables count if that
best is above 0.5. The last line printed is JSON.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import kmlab


def score(path):
    X, truth = np.loadtxt(path), np.loadtxt(path.with_suffix(".labels.txt"))
    result, known = kmlab.cluster(path), truth > 0  # 0 marks noise

    def ari(labels):
        return adjusted_rand_score(truth[known], labels[known])

    ks = range(2, len(set(truth)) + 6)
    own, raw, standardised = (
        max(ari(kmlab.kmeans(points, k).labels) for k in ks)
        for points in (result.prepared.points, X, X / X.std(axis=0))
    )
    found, best = ari(result.codes), max(own, raw, standardised)
    figures = {"ari": found, "best": best, "score": found / best, "score_of_k": found / own}
    return {"table": path.stem, "k": result.k, "clear": result.clear} | figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    paths = sorted(path for path in (data / "labelled").glob("*.txt") if ".labels" not in path.name)
    scores = pd.DataFrame(map(score, paths))
    print(scores.round(2).to_string(index=False))

    mall = pd.read_csv(data / "tables" / "Mall_Customers.csv")[["x", "Spending_Score"]]
    rng = np.random.default_rng(0)
    shapes = [(n, d) for n in (50, 300, 3000) for d in (1, 2, 3, 5, 20)]
    noise = [draw(shape) for shape in shapes for draw in (rng.random, rng.standard_normal) for _ in range(2)]
    found = scores[scores.best > 0.5][["score", "score_of_k"]].mean().round(3).to_dict()
    found["mall_fives_of_20"] = sum(
        kmlab.cluster(mall.sample(frac=0.9, random_state=i)).k == 5 for i in range(20)
    )
    found[f"noise_clear_of_{len(noise)}"] = sum(kmlab.cluster(X).clear for X in noise)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
