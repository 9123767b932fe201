"""`kmlab cluster` against the same job written with pandas and scikit-learn, each in a fresh process.

python benchmarks/tables.py [--rows 300 1000000] [--repeats 3]

The table has an ID, and ten columns of unequal units that hold six groups. The peer is told the columns and
writes no report. The last line printed is JSON. Peak memory needs a POSIX system.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

GROUPS = 6
PEER = """
import json, sys
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler

def fit(X, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)

table = pd.read_csv(sys.argv[1])
X = StandardScaler().fit_transform(table.drop(columns="id"))
if sys.argv[2] == "json":
    print(json.dumps({"labels": fit(X, 6).tolist()}))
else:
    some = X[:10_000]
    k = max(range(2, 11), key=lambda k: silhouette_score(some, fit(some, k)))
    table.assign(cluster=fit(X, k)).to_csv("peer.csv", index=False)
"""


def make_table(path, rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(GROUPS, size=rows)
    X = (rng.normal(0, 4, (GROUPS, 10))[truth] + rng.normal(size=(rows, 10))) * np.logspace(0, 3, 10)
    pd.DataFrame(X.round(3), columns=list("abcdefghjk")).to_csv(path, index_label="id")
    return truth


def measure(command, folder, repeats):
    """The least seconds, the peak megabytes, and what was printed."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, *command], cwd=folder, stdout=subprocess.PIPE) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        times.append(time.perf_counter() - start)
    return min(times), usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), printed


def compare(rows, folder, repeats):
    truth = make_table(folder / "t.csv", rows)
    ours, peer = ["-m", "kmlab", "cluster", "t.csv"], ["-c", PEER, "t.csv"]
    jobs = [
        ("k given, labels", "kmlab", [*ours, "-k", str(GROUPS), "--json"], None),
        ("k given, labels", "peer", [*peer, "json"], None),
        ("k chosen, files", "kmlab", [*ours, "--out", "."], "t_clustered.csv"),
        ("k chosen, files", "peer", [*peer, "files"], "peer.csv"),
    ]
    for job, tool, command, file in jobs:
        seconds, megabytes, printed = measure(command, folder, repeats)
        labels = pd.read_csv(folder / file)["cluster"] if file else json.loads(printed)["labels"]
        found = {
            "rows": rows,
            "job": job,
            "tool": tool,
            "seconds": round(seconds, 2),
            "peak_mb": round(megabytes),
        }
        found["ari"] = round(adjusted_rand_score(truth, labels), 3)
        if file and tool == "kmlab":
            found["report_kb"] = (folder / "report.html").stat().st_size // 1000
        yield found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [found for rows in args.rows for found in compare(rows, Path(folder), args.repeats)]
    print(pd.DataFrame(results).to_string(index=False, na_rep=""))
    print(json.dumps(results))


if __name__ == "__main__":
    main()
