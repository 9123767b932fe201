import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples, silhouette_score

import kmlab
from kmlab.metrics import silhouette, silhouettes

SIX, HALVES = np.array([0, 1, 2, 10, 11, 12.0]), [0, 0, 0, 1, 1, 1]


def exact(X, labels):
    X = np.reshape(X, (len(X), -1))
    return silhouette_samples(cdist(X, X), labels, metric="precomputed")


@given(st.integers(3, 700), st.integers(1, 40), st.integers(2, 30), st.booleans(), st.integers(0, 999))
def test_each_row_matches_scikit_learn(n, d, k, rounded, seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(n) % min(k, n - 1))
    X = rng.normal(size=(n, d)) + labels[:, None] % 3
    X = X.round() if rounded else X
    assert silhouettes(X, labels) == pytest.approx(exact(X, labels), abs=2e-6)


@pytest.mark.parametrize("X", [SIX + 1.7e9, SIX + 1e15, SIX * 1e-200, SIX * 1e140, SIX.astype("f4") + 1e6])
def test_offset_and_unit_do_not_matter(X):
    assert silhouette(X, HALVES) == pytest.approx(0.8656566, abs=1e-6)


@pytest.mark.parametrize("far", [1e5, 1e12, 1e37, 1e140])
def test_a_far_cluster_does_not_blur_the_near_ones(far):
    X, labels = np.array([0, 0.1, 1, 1.1, far, far * 1.000001]), [0, 0, 1, 1, 2, 2]
    assert silhouettes(X, labels) == pytest.approx(exact(X, labels), abs=1e-6)


def test_identical_rows():
    assert silhouettes([1, 1, 1, 7, 7], [0, 0, 0, 1, 1]).tolist() == [1] * 5
    assert silhouettes([3, 3, 3, 3], [0, 0, 1, 1]).tolist() == [0] * 4


@pytest.mark.parametrize("exact_rows", [200, 10_000])
def test_a_tiny_cluster_is_never_missed(exact_rows):
    X, labels = np.r_[np.random.default_rng(0).random(2000), 50, 51], [0] * 2000 + [1, 1]
    scores = [silhouette(X, labels, seed, exact_rows) for seed in range(20)]
    assert scores == pytest.approx([exact(X, labels).mean()] * 20, abs=0.002)


def test_the_sampled_score_weighs_clusters_by_size():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [11_000, 3000, 10])
    X = rng.normal(size=(len(labels), 2)) + np.array([0, 3, 50])[labels, None]
    assert silhouette(X, labels, exact_rows=1000) == pytest.approx(silhouettes(X, labels).mean(), abs=0.025)
    assert silhouette(X, labels) == pytest.approx(silhouettes(X, labels).mean(), abs=0.005)


def test_rows_labelled_minus_one_are_left_out():
    X, labels = [*SIX, 5], [*HALVES, -1]
    assert silhouette(X, labels) == silhouette(SIX, HALVES)
    assert np.isnan(silhouettes(X, labels)).tolist() == [False] * 6 + [True]


@pytest.mark.parametrize("rows", [[89, 3, 3, 40], np.arange(90) % 7 == 0, []])
def test_chosen_rows(rows):
    X = kmlab.datasets.four_clusters()
    labels = kmlab.kmeans(X, 4).labels
    assert silhouettes(X, labels, rows) == pytest.approx(exact(X, labels)[rows], abs=1e-6)


@pytest.mark.parametrize("labels", [list("aaabbb"), pd.Series(list("aaabbb")), SIX > 5, (SIX > 5) * 9.0])
def test_labels_of_any_type(labels):
    assert silhouette(SIX, labels) == pytest.approx(silhouette_score(SIX[:, None], HALVES))


def test_threads_do_not_change_the_bits(monkeypatch):
    X, results = np.random.default_rng(0).random((3000, 3)), []
    for threads in "13":
        monkeypatch.setenv("KMLAB_NUM_THREADS", threads)
        results.append(silhouettes(X, np.arange(3000) % 5))
    assert np.array_equal(*results)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SIX, [0] * 6), "at least 2 clusters"),
        ((SIX, [0, 0, 0, -1, -1, -1]), "at least 2 clusters"),
        ((SIX, [0, 1]), "each of the 6 rows"),
        ((SIX, [0, 0, np.nan, 1, 1, 1]), "missing value at row 2"),
        ((SIX, pd.Series(["a", "a", None, "b", "b", "b"])), "missing value at row 2"),
        (([0, 1, np.nan, 10], [0, 0, 1, 1]), "row 2, column 0"),
        ((SIX, HALVES, [6]), "row numbers below 6"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        silhouettes(*arguments)
