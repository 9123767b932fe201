import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score
from sklearn.preprocessing import scale

import kmlab
from kmlab import choose_k
from kmlab.choose import stability
from kmlab.choose.borders import column_groups

EIGHT = (10 * np.arange(8)[:, None] + [0, 0.5, 1, 1.5]).ravel()
FOUR = kmlab.datasets.four_clusters()


def blobs(sizes, d, rng, apart=12):
    """Unit Gaussians on random points of a grid, so at least `apart` from one another."""
    side = int(np.ceil((2 * len(sizes)) ** (1 / d)))
    centers = np.transpose(np.unravel_index(rng.choice(side**d, len(sizes), replace=False), (side,) * d))
    return np.repeat(centers * apart, sizes, axis=0) + rng.normal(size=(sum(sizes), d))


def test_the_tutorials():
    for seed in range(5):
        assert choose_k(FOUR, seed=seed).k == 4
        assert choose_k(kmlab.datasets.uniform_3d(), seed=seed).k == 3


@pytest.mark.parametrize(
    ("name", "k"), [("s1", 15), ("s3", 15), ("a1", 20), ("a3", 50), ("unbalance", 8), ("birch1", 100)]
)
def test_benchmark_sets(reference_data, name, k):
    assert choose_k(np.loadtxt(reference_data / "benchmark" / f"{name}.txt")).k == k


def test_real_tables():
    assert choose_k(scale(load_wine().data)).k == 3
    iris = choose_k(load_iris().data)
    assert {iris.k, iris.runner_up} == {2, 3}  # two of the three species touch


@settings(max_examples=25)
@given(st.lists(st.integers(20, 150), min_size=2, max_size=25), st.integers(1, 12), st.integers(0, 999))
def test_separate_blobs_of_unequal_size(sizes, d, seed):
    assert choose_k(blobs(sizes, d, np.random.default_rng(seed))).k == len(sizes)


def test_the_finest_clear_level_wins():
    centers = np.repeat([[0, 24], [12, 24], [24, 0]], [20, 88, 20], axis=0)
    for X in centers, centers * [1, 30]:
        choice = choose_k(np.random.default_rng(0).normal(X))
        assert (choice.k, choice.runner_up) == (3, 2)
    assert choose_k(np.r_[np.random.default_rng(0).random(2000), 50, 50.1]).k == 2


def test_the_default_range_grows_only_with_the_data():
    assert choose_k(FOUR).table.index.tolist() == list(range(1, 11))
    assert choose_k(blobs([15] * 70, 2, np.random.default_rng(0))).k == 70


@pytest.mark.parametrize(
    "ks", [None, [8], [2, 4, 8, 16], *(range(a, b) for a in (1, 2, 7, 8) for b in (9, 12, 17, 25, 33, 50))]
)
def test_any_range_that_holds_the_answer_gives_it(ks):
    assert choose_k(EIGHT, ks).k == 8


@pytest.mark.parametrize("kind", ["uniform", "normal"])
@pytest.mark.parametrize("n", [20, 300])
def test_shapeless_data_has_no_clear_clusters(kind, n):
    answers = []
    for seed in range(60):
        rng, d = np.random.default_rng(seed), (1, 2, 3, 5, 30)[seed % 5]
        X = getattr(rng, kind)(size=(n, d))
        answers.append(choose_k((X, X * rng.lognormal(size=d), X @ rng.normal(size=(d, d)))[seed % 3]).k)
    assert answers.count(1) >= 0.95 * len(answers)


def test_what_no_clear_clusters_looks_like():
    choice = choose_k(np.random.default_rng(0).normal(size=(100_000, 3)))
    assert (choice.k, choice.fit.sizes.tolist()) == (1, [100_000])
    assert "no clear clusters" in choice.summary
    assert choice.runner_up > 1


@pytest.mark.parametrize(
    ("X", "k"),
    [
        ([5], 1),
        ([5, 6], 1),
        (np.ones((50, 3)), 1),
        ([[0.0, 1], [-0.0, 1]] * 5, 1),
        (np.arange(100), 1),
        ([0, 1, 10, 11], 2),
        ([1, 1, 1, 7, 7], 2),
        ([0, 1, 2, 10, 11, 12], 2),
        ([0, 1, 10, 11, 20, 21], 3),
        ([[0, 0], [5, 5], [10, 0]] * 40, 3),
        (np.repeat(FOUR, 10, axis=0), 4),
        (np.c_[FOUR, np.ones(90), FOUR], 4),
    ],
)
def test_tiny_and_repetitive_tables(X, k):
    assert choose_k(X).k == k


@pytest.mark.parametrize(("levels", "d"), [(5, 1), (5, 2), (5, 4), (3, 3), (2, 5), (10, 2)])
def test_the_levels_of_a_rating_are_not_clusters(levels, d):
    assert choose_k(np.random.default_rng(0).integers(levels, size=(1000, d))).k == 1


def test_ratings_with_real_groups():
    tastes = np.repeat([[1, 1, 5, 5], [5, 5, 1, 2], [5, 1, 5, 1]], 200, axis=0)
    assert choose_k(np.random.default_rng(0).normal(tastes, 0.8).round().clip(1, 5)).k == 3


@pytest.mark.parametrize(
    "X", [FOUR + 1.7e9, FOUR * 1e-200, FOUR * 1e140, FOUR.astype("f4"), pd.DataFrame(FOUR)]
)
def test_offset_unit_and_type_do_not_matter(X):
    choice, plain = choose_k(X), choose_k(FOUR)
    assert choice.k == 4
    for column in "score", "silhouette", "calinski_harabasz":
        assert choice.table[column][4] == pytest.approx(plain.table[column][4], rel=1e-4)


def test_the_table_matches_independent_scores():
    choice = choose_k(FOUR, range(3, 7))
    assert choice.table.index.tolist() == [1, 3, 4, 5, 6]
    assert choice.table["sse"].loc[3:].tolist() == pytest.approx([455.4007, 169.3380, 144.2437, 122.2028])
    for k, row in choice.table.loc[3:].iterrows():
        labels = kmlab.kmeans(FOUR, k).labels
        assert row["silhouette"] == pytest.approx(silhouette_score(FOUR, labels))
        assert row["calinski_harabasz"] == pytest.approx(calinski_harabasz_score(FOUR, labels))
    assert np.array_equal(choice.fit.labels, kmlab.kmeans(FOUR, 4).labels)
    assert (choice.runner_up, choice.summary) == (5, "There is strong evidence for 4 clusters.")


@pytest.mark.parametrize("far", [10, 40])
def test_large_data_is_sampled_without_losing_a_small_far_cluster(far):
    rng = np.random.default_rng(0)
    X = np.repeat([[0, 0], [12, 0], [0, 12], [3000, 3000]], [80_000, 70_000, 50_000, far], axis=0)
    X = X + rng.normal(size=X.shape)
    choice = choose_k(X)
    assert choice.fit.sizes.tolist() == [80_000, 70_000, 50_000, far]
    assert choice.table["sse"][4] == pytest.approx(choice.fit.sse, rel=0.05)
    assert choice.table["silhouette"][4] == pytest.approx(
        kmlab.metrics.silhouette(X, choice.fit.labels), abs=0.01
    )


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(45, 600))
    assert choose_k(noise).k == 1
    assert len(choose_k(rng.normal(size=(250, 600))).table) == 10  # noise does not stretch the range
    assert choose_k(noise + np.repeat(rng.normal(size=(3, 600)), 15, axis=0)).k == 3


def test_stability_tells_real_clusters_from_arbitrary_cuts():
    assert pickle.loads(pickle.dumps(choose_k(FOUR))).stability == stability(FOUR, 4) > 0.95
    assert stability(EIGHT, 8) == 1
    assert stability(np.random.default_rng(0).normal(size=(500, 5)), 4) < 0.6


def test_a_seed_gives_one_result_with_any_threads(monkeypatch):
    X, choices = blobs([4000] * 3, 3, np.random.default_rng(0)), []
    for threads in "13":
        monkeypatch.setenv("KMLAB_NUM_THREADS", threads)
        choices.append(choose_k(X, seed=np.random.default_rng(1)))
    assert choices[0].table.equals(choices[1].table)
    assert choices[0].stability == choices[1].stability


def test_scikit_learn_is_not_imported():
    code = "import sys, kmlab; kmlab.choose_k; kmlab.metrics; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, np.nan, 10, 11],), "row 2, column 0"),
        ((FOUR, 5), "such as range"),
        ((FOUR, []), "one or more"),
        ((FOUR, [0, 2]), "whole number"),
        ((FOUR, [2.5]), "whole number"),
        ((FOUR, range(1, 10**12)), "1 to 1,000"),
        (([1, 1, 1, 7, 7], [3, 4]), "only 2 distinct rows"),
        ((FOUR, None, -1), "seed"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        choose_k(*arguments)


def test_groups_in_a_row_are_not_cut_along_a_noise_column():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=3000)
    X = np.c_[5 * group, 8 * group, 0 * group] + rng.normal(size=(3000, 3))
    assert kmlab.choose_k(X / X.std(axis=0)).k == 3


def test_the_choice_is_nearly_as_good_as_the_best_k(reference_data):
    shares = []
    for path in sorted((reference_data / "labelled").glob("*.labels.txt")):
        X, truth = np.loadtxt(str(path).replace(".labels", "")), np.loadtxt(path)
        division = choose_k(X).division
        ari = {
            k: adjusted_rand_score(truth[truth > 0], kmlab.kmeans(X, k).labels[truth > 0])
            for k in {division, *range(2, int(truth.max()) + 5)}
        }
        if max(ari.values()) > 0.5:
            shares.append(ari[division] / max(ari.values()))
    assert len(shares) > 10
    assert np.mean(shares) >= 0.95


def test_the_three_wheats(reference_data):
    assert choose_k(scale(np.loadtxt(reference_data / "tables" / "seeds_dataset.txt")[:, :7])).k == 3


def test_a_valley_reveals_groups_that_overlap(reference_data):
    X = np.loadtxt(reference_data / "labelled" / "engytime.txt")
    for choice in choose_k(X), choose_k(scale(X)):
        assert (choice.k, choice.verdict(2).words) == (2, "groups that touch")


def test_samples_of_the_mall_customers_agree(reference_data):
    X = pd.read_csv(reference_data / "tables" / "Mall_Customers.csv").iloc[:, -2:]
    assert [choose_k(X.sample(frac=0.9, random_state=seed)).k for seed in range(20)].count(5) >= 19


def test_groups_in_one_column_beside_noise():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(60, 2)), rng.normal(np.repeat([20, 30, 40], 20), 0.5)]
    raw, drowned = choose_k(X), choose_k(scale(X))
    assert (raw.k, drowned.k) == (3, 3)
    assert raw.verdict(3).clear
    assert adjusted_rand_score(raw.fit.labels, drowned.fit.labels) < 0.9  # k-means itself now cuts the noise
    assert not drowned.verdict(3).clear
    assert "Column 2" in drowned.summary


def test_only_spread_out_groups_split_a_column():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=200)
    assert [len(g) for g in column_groups(noise + np.repeat([0, 20, 45], [100, 60, 40]))] == [100, 60, 40]
    assert len(column_groups(np.r_[noise + 20, noise + 40, np.zeros(50)])) == 3  # a limit of detection
    for column in noise, noise > 0, noise.round(), (noise > 0) * (50 + noise), np.r_[noise, 99], noise[:1]:
        assert len(column_groups(column * 1.0)) == 1


def test_rings_are_not_cut_into_arcs():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 800)
    X = np.repeat([[0, 0], [0, 4], [4, 0], [4, 4]], 200, axis=0) + np.c_[np.cos(angle), np.sin(angle)]
    assert choose_k(X).k == 4


@pytest.mark.parametrize(
    ("kind", "n", "d"),
    [("uniform", 9000, 2), ("uniform", 5000, 4), ("normal", 1000, 100), ("lognormal", 2000, 3)],
)
def test_one_cloud_is_divided_but_never_called_clear(kind, n, d):
    choice = choose_k(getattr(np.random.default_rng(0), kind)(size=(n, d)))
    assert choice.k == 1
    assert 2 <= choice.division == choice.runner_up <= 7
    assert {choice.verdict(k).words for k in (2, choice.division, 12)} == {"slices of one cloud"}


def test_a_cloud_is_cut_while_that_is_worthwhile():
    # The cuts of a uniform line save 3/4, 5/36, ...; those of a square 3/8, 0.23, 0.15, 0.04 of the whole.
    rng = np.random.default_rng(0)
    assert [choose_k(rng.random((2000, d))).division for d in (1, 2)] == [2, 4]
    assert choose_k(rng.random((2000, 2)), [9, 12]).division == 9
    assert [choose_k(X).division for X in ([5], [5, 5], [5, 6], [5, 6, 7])] == [1, 1, 2, 2]


def test_the_verdict_follows_the_borders_at_any_k():
    centers = np.repeat([[0, 0], [4, 0], [30, 0]], 500, axis=0)
    choice = choose_k(np.random.default_rng(0).normal(centers))
    assert choice.division == choice.k == 3
    assert [(choice.verdict(k).clear, choice.verdict(k).words) for k in (2, 3, 4)] == [
        (True, "well separated groups"),
        (True, "groups that touch"),
        (False, "partly natural groups and partly slices"),
    ]
    assert not choice.verdict(40).clear
    assert choice.stability_at(3) > 0.95 > choice.stability_at(7)


def test_copies_of_noise_open_no_valleys():
    for seed in range(5):
        assert choose_k(np.repeat(np.random.default_rng(seed).random((100, 2)), 20, axis=0)).k == 1
