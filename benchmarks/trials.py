"""10,000 runs against a loop over scikit-learn, and the outcome map: python benchmarks/trials.py"""

import warnings

import numpy as np
from common import best_time
from sklearn.cluster import KMeans

from kmlab import datasets, trials

X = datasets.four_clusters()


def judged_trials():
    result = trials.repeat(X, 4, 10_000)
    return result, result.rate


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    judged_trials()
    ours, (result, rate) = best_time(judged_trials)
    theirs, sse = best_time(lambda: [KMeans(4, init=start, tol=0).fit(X).inertia_ for start in result.starts])
    same = np.isclose(sse, result.sse).mean()  # the rest empty a cluster, which scikit-learn refills
    print(f"10,000 runs: kmlab {ours:.3f} s, scikit-learn {theirs:.2f} s, {theirs / ours:.0f} times faster")
    print(f"{rate:.1%} wrong; {same:.1%} end at the same SSE in both")
    grid = np.linspace(-6, 6, 100)
    seconds, _ = best_time(lambda: trials.outcome_map(X, X[:4], 0, grid, grid).wrong)
    print(f"100 x 100 outcome map: {seconds:.3f} s")
