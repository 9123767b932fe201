import csv
from itertools import pairwise

import numpy as np
import pytest
from oracles import assert_fixed_point, blobs, groups, squared_distances
from sklearn.datasets import load_iris

from kmlab import datasets, kmeans, trimmed_kmeans
from kmlab.trials import centroid_index


@pytest.mark.parametrize(("k", "lowest"), [(3, 455.4007), (4, 169.3380), (5, 144.2437), (6, 122.2028)])
def test_lowest_known_sse_of_the_90_points(k, lowest):
    for seed in range(10):
        assert kmeans(datasets.four_clusters(), k, seed=seed).sse < lowest + 1e-4


# du Merle, Hansen, Jaumard and Mladenović (2000), for k = 2..10
IRIS_OPTIMA = [152.3480, 78.8514, 57.2285, 46.4462, 39.0400, 34.2982, 29.9889, 27.7861, 25.8341]


@pytest.mark.parametrize(("k", "optimum"), list(enumerate(IRIS_OPTIMA, 2)))
def test_published_optima_of_iris(k, optimum):
    reached = [kmeans(load_iris().data, k, seed=seed).sse for seed in range(40)]
    assert np.isclose(reached, optimum, rtol=0, atol=1e-4).mean() >= 0.9


def test_published_optima(reference_data):
    reached = []
    for case in csv.DictReader((reference_data / "optima" / "published_sse.csv").read_text().splitlines()):
        X = np.loadtxt(reference_data / "optima" / f"{case['dataset']}.txt")
        reached += [kmeans(X, int(case["k"]), seed=seed).sse / float(case["sse"]) for seed in range(30)]
    assert np.isclose(reached, 1, rtol=1e-9).mean() >= 0.99


@pytest.mark.parametrize("name", ["s1", "s3", "a1", "a3", "unbalance", "birch1"])
def test_every_benchmark_cluster_is_found(reference_data, name):
    X, labels = (np.loadtxt(reference_data / "benchmark" / f"{name}{part}.txt") for part in ("", ".labels"))
    truth = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])
    for seed in range(3):
        assert centroid_index(kmeans(X, len(truth), seed=seed).centers, truth) == 0


@pytest.mark.parametrize("n", [2000, 30_000])
def test_a_hopeless_start_is_rescued_in_the_trace(n):
    X, truth = blobs(n, 20, 30)
    fit = kmeans(X, 30, init=X[truth == 0][:30], trace=True)
    assert groups(fit.labels) == groups(truth)
    assert "relocate" in {step.kind for step in fit.steps}
    assert all(after.sse <= before.sse * (1 + 1e-12) for before, after in pairwise(fit.steps))


@pytest.mark.parametrize("largest", [200, 3000])
def test_small_groups_are_found_among_large_ones(largest):
    rng = np.random.default_rng(0)
    centers = 9 * np.unique(rng.integers(2, size=(100, 10)), axis=0)
    X = centers.repeat(np.geomspace(largest / 40, largest, len(centers)).astype(int), axis=0)
    X = X + rng.normal(size=X.shape)
    from_the_truth = kmeans(X, len(centers), centers, search=False)
    for seed in range(4):
        assert kmeans(X, len(centers), seed=seed).sse <= from_the_truth.sse * 1.0001


@pytest.mark.parametrize("init", ["k-means++", "first"])
def test_sampling_does_not_miss_three_far_rows_in_200_000(init):
    X, truth = blobs(200_000, 3, 3, spread=50)
    X[-3:], truth[-3:] = X[-3:] + 1e5, 3
    assert groups(kmeans(X, 4, init).labels) == groups(truth)


@pytest.mark.parametrize("n", [200, 20_000])
def test_fine_structure_is_found_beside_a_gulf_that_blinds_float32(n):
    truth = np.arange(n) % 8
    X = 1e10 * (truth // 4) + 10 * (truth % 4) + np.random.default_rng(0).random(n)
    for init in "k-means++", "box":
        assert groups(kmeans(X, 8, init).labels) == groups(truth)


def test_no_single_move_improves_the_result():
    X = np.random.default_rng(0).random((5000, 3))
    fit = kmeans(X, 7)
    assert_fixed_point(X, fit)
    distances, own = squared_distances(X, fit.centers), np.eye(7, dtype=bool)[fit.labels]
    saving = (distances * fit.sizes / (fit.sizes - 1))[own]
    cost = np.where(own, np.inf, distances * fit.sizes / (fit.sizes + 1)).min(axis=1)
    assert (cost > saving * (1 - 1e-8)).all()


@pytest.mark.parametrize("k", [1, 4, 5])
def test_many_rows_of_few_values(k):
    X = np.random.default_rng(0).choice([0.1, 1, 3, 7, 20], 30_000)
    assert_fixed_point(X, kmeans(X, k))


def test_weights_equal_repeats_on_many_rows():
    X, _ = blobs(20_000, 4, 6)
    weights = np.random.default_rng(1).integers(0, 3, len(X))
    X[weights == 0] *= 1000
    weighted, repeated = kmeans(X, 6, weights=weights), kmeans(X.repeat(weights, axis=0), 6)
    assert weighted.sse == pytest.approx(repeated.sse, rel=1e-5)  # samples differ, so a border row may too
    assert squared_distances(weighted.centers, repeated.centers).min(axis=1).max() < 0.01**2


def test_trimming_sets_exactly_the_outliers_aside():
    X = datasets.four_clusters()
    spoilt = np.vstack([X, [[90, 80], [95, 70], [-200, 3], [0, 1e9]]])
    clean = kmeans(X, 4)
    assert groups(kmeans(spoilt, 4).labels[:90]) != groups(clean.labels)
    for seed in range(10):
        fit = trimmed_kmeans(spoilt, 4, trim=4 / 94, seed=seed, trace=True)
        assert fit.labels.tolist() == fit.steps[-1].labels.tolist() == [*clean.labels, -1, -1, -1, -1]
        assert fit.sse == pytest.approx(clean.sse)
    assert trimmed_kmeans(X, 4, trim=0).sse == pytest.approx(clean.sse)
    with pytest.raises(ValueError, match="trim must be"):
        trimmed_kmeans(X, 4, trim=5)
