import numpy as np
import pytest
from scipy.stats import binomtest

from kmlab import datasets, kmeans, trials, tutorials

X = datasets.four_clusters()


def assert_rate(measured, published):
    """Within four standard errors of the difference between two estimates from 20,000 runs."""
    assert measured == pytest.approx(published, abs=4 * np.sqrt(2 * published * (1 - published) / 20_000))


def test_error_rate_on_the_stand_in():
    many = trials.repeat(X, 4, 20_000)
    assert_rate(many.rate, 0.115)
    assert_rate(many.lost.mean(), 0.024)


@pytest.mark.parametrize(("init", "rate"), [("box", 0.131), ("random", 0.147)])
def test_error_rate_on_the_original_points(reference_data, init, rate):
    assert_rate(trials.repeat(np.loadtxt(reference_data / "testSet.txt"), 4, 20_000, init).rate, rate)


def test_the_search_cures_it():
    cured = trials.repeat(X, 4, 300, search=True)
    assert cured.rate == 0
    assert cured.sse == pytest.approx(169.3380, abs=1e-4)
    assert cured.replay(7).n_iter == cured.n_iter[7]


@pytest.mark.parametrize("init", ["box", "random", "k-means++"])
def test_a_longer_series_extends_a_shorter_and_any_run_replays(init):
    short, long = trials.repeat(X, 4, 50, init), trials.repeat(X, 4, 4000, init)
    np.testing.assert_array_equal(short.centers, long.centers[:50])
    for run in range(0, 4000, 211):
        fit = long.replay(run)
        np.testing.assert_array_equal(fit.centers, long.centers[run])
        assert (fit.sse, fit.n_iter) == (long.sse[run], long.n_iter[run])


def test_the_interval_is_wilsons():
    fifty = trials.repeat(X, 4)
    assert fifty.interval == pytest.approx(
        binomtest(int(fifty.wrong.sum()), 50).proportion_ci(method="wilson")
    )


def test_wavering_and_commonest_wrong_by_counting():
    some = trials.repeat(X, 4, 400)
    elsewhere = []
    for run in np.flatnonzero(~some.wrong):
        labels = some.labels(run)
        majority = np.array([np.bincount(some.best.labels[labels == j]).argmax() for j in range(4)])
        elsewhere.append(majority[labels] != some.best.labels)
    np.testing.assert_allclose(some.wavering(), np.mean(elsewhere, axis=0))
    (run, share), (_, next_share) = some.commonest_wrong(2)
    assert some.wrong[run]
    assert share == np.isclose(some.sse, some.sse[run], rtol=1e-10).mean() >= next_share


def test_the_outcome_map_is_a_run_from_each_place():
    start, xs, ys = X[:4], np.linspace(-6, 6, 30), np.linspace(-3, 3, 20)
    sse = trials.outcome_map(X, start, 2, xs, ys).sse.reshape(20, 30)
    for (row, column), value in np.ndenumerate(sse):
        assert value == tutorials.bounding_box(X, 4, [*start[:2], (xs[column], ys[row]), start[3]]).sse


def test_centroid_index():
    truth = np.array([[0.0], [10], [20]])
    runs = np.array([[21, 1, 9], [-1, 1, 15], [0, 14, 100]])[..., None]
    assert [trials.centroid_index(centers, truth) for centers in runs] == [0, 1, 1]


@pytest.mark.parametrize("k", [2, 3, 4, 6])
def test_a_run_is_wrong_if_it_misses_a_best_cluster(k):
    some = trials.repeat(X, k, 200)
    best = [set(np.flatnonzero(some.best.labels == j)) for j in range(k)]
    for run in range(200):
        found = [set(np.flatnonzero(some.labels(run) == j)) for j in range(k)]
        missed = any(all(len(a & b) < 0.75 * len(a | b) for b in found) for a in best)
        assert some.wrong[run] == missed == trials.is_wrong(some.replay(run), some.best)


def test_halving_a_group_is_wrong():
    halved = tutorials.bounding_box(X, 3, seed=2)
    assert round(halved.sse) == 567
    assert trials.is_wrong(halved, kmeans(X, 3))


def test_one_of_two_equally_good_clusterings_is_not_wrong():
    square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    halves = trials.from_starts(square, [[(0, 0.5), (1, 0.5)], [(0.5, 0), (0.5, 1)], [(0, 0), (0.6, 0.6)]])
    assert halves.wrong.tolist() == [False, False, True]
    assert not halves.wavering().any()


def test_too_many_runs_are_refused():
    with pytest.raises(ValueError, match="limit"):
        trials.repeat(X, 4, 10**9)
