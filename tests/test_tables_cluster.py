"""`kmlab.cluster` and `kmlab cluster`: which rows and columns take part, and how much each counts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import MEASURES, SHOPPERS, blobs, command, not_found
from sklearn.metrics import adjusted_rand_score

import kmlab

GROUPS = np.arange(90) % 3


def test_a_row_with_no_value_leaves_the_other_labels_in_place():
    labels = kmlab.cluster(pd.DataFrame({"x": [0, 1, np.nan, 10, 11]}, list("vwxyz")), 2).labels
    assert labels.to_dict() == {"v": 0, "w": 0, "x": None, "y": 1, "z": 1}


def test_an_id_column_does_not_decide_the_clusters():
    i = np.arange(100)
    result = kmlab.cluster(np.c_[i, 10 * (i % 2) + np.random.default_rng(0).normal(0, 0.1, 100)])
    assert (result.columns, result.k) == (["column 2"], 2)
    assert adjusted_rand_score(i % 2, result.labels) == 1


@pytest.mark.parametrize("points", [[[1, 1], [2, 1], [4, 3], [5, 4]], [[0], [1], [2], [10], [11], [12]]])
def test_a_textbook_example_keeps_its_columns(points):
    result = kmlab.cluster(np.array(points), 2)
    assert (result.left_out, result.sizes.tolist()) == ({}, [len(points) // 2] * 2)


def test_penguins_fall_into_their_species(reference_data):
    path = reference_data / "tables" / "penguins.csv"
    labels = kmlab.cluster(path, 3).labels.dropna()
    assert adjusted_rand_score(pd.read_csv(path).species[labels.index], labels) >= 0.75


def test_natural_groups_are_clear():
    result = kmlab.cluster(blobs())
    assert result.clear and adjusted_rand_score(GROUPS, result.labels) == 1
    assert "They are natural" in repr(result)
    assert "The most natural division has 3" in repr(result.with_k(5))


@pytest.mark.parametrize("kind", ["random", "standard_normal"])
@pytest.mark.parametrize("options", [{}, {"k": 4}, {"trim": 0.2}])
def test_noise_is_divided_but_not_clear(kind, options):
    result = kmlab.cluster(getattr(np.random.default_rng(0), kind)((300, 2)), **options)
    assert result.k > 1 and not result.clear
    assert "no natural gap" in repr(result)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 5), st.sampled_from(["auto", "standard", "none"]))
def test_centres_and_predictions_agree_with_the_labels(seed, k, scale):
    rng = np.random.default_rng(seed)
    frame = blobs(seed=seed).assign(skewed=rng.lognormal(0, 2, 90)).mask(rng.random((90, 4)) < 0.1)
    before, result = frame.copy(), kmlab.cluster(frame, k, scale=scale)
    assert result.labels.isna().equals(frame.isna().all(axis=1))
    assert result.sizes.tolist() == result.labels.value_counts().tolist()
    np.testing.assert_allclose(result.centers, frame.groupby(result.labels).mean())
    assert result.predict(frame.iloc[::-2, ::-1]).equals(result.labels[::-2])
    assert result.predict(frame.to_numpy()).equals(result.labels)
    assert frame.equals(before)


def test_rows_with_gaps_join_their_groups_and_are_marked():
    """Every row has a gap. Filled with the columns' means, they would make groups of their own."""
    rng, groups = np.random.default_rng(0), np.arange(600) % 3
    X = rng.normal(size=(600, 4)) + 10 * groups[:, None]
    X[np.arange(600), rng.integers(4, size=600)] = np.nan
    result = kmlab.cluster(X)
    assert result.k == 3 and adjusted_rand_score(groups, result.labels) == 1
    assert all("some values missing" in note for note in result.assignment.added.cluster_note)


@pytest.mark.parametrize("k", [None, 3])
def test_trimming_sets_outliers_aside(k):
    frame = blobs()
    frame.loc[[5, 40, 77], "x0"] = [-4000, 900, 7000]
    result = kmlab.cluster(frame, k, trim=3 / 90, scale="standard")
    kept = result.labels.notna()
    assert kept[~kept].index.tolist() == [5, 40, 77]
    assert adjusted_rand_score(GROUPS[kept], result.labels[kept]) == 1


def test_categories_are_clustered_when_named_or_alone():
    frame = pd.DataFrame({"plan": ["basic", "plus", "pro"] * 30, "paid by": ["card", "cash", "bill"] * 30})
    frame.loc[4, "plan"] = None
    noise = np.random.default_rng(0).normal(size=90)
    for result in kmlab.cluster(frame), kmlab.cluster(frame.assign(age=noise), 3, columns=[*frame, "age"]):
        assert adjusted_rand_score(GROUPS, result.labels) == 1
        assert result.centers.plan[result.labels[:3]].tolist() == ["basic", "plus", "pro"]
        new = pd.DataFrame({"paid by": ["cash"], "plan": ["gold"], "age": [0.0]})
        assert result.predict(new)[0] == result.labels[1]
    assert kmlab.cluster(frame.assign(age=noise), 3).columns == ["age"]


def test_categories_are_natural_groups_only_if_they_go_together():
    answers = pd.DataFrame(
        np.random.default_rng(0).choice(["tea", "coffee"], (300, 3)), columns=["am", "noon", "pm"]
    )
    assert not kmlab.cluster(answers).clear
    assert kmlab.cluster(answers.assign(noon=answers.am, pm=answers.am)).clear


def test_the_unit_of_a_named_column_does_not_matter():
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 2)) * [1, 3], columns=["height", "weight"])
    assert kmlab.cluster(frame, 4).labels.equals(kmlab.cluster(frame * [1000, 1], 4).labels)


def test_coordinates_keep_their_proportions():
    X = np.random.default_rng(0).random((200, 2)) * [1, 3]
    assert kmlab.cluster(X, 3).labels.tolist() == kmlab.kmeans(X, 3).labels.tolist()
    assert kmlab.cluster(X, 3, scale="standard").labels.tolist() != kmlab.kmeans(X, 3).labels.tolist()


def test_groups_in_one_column_are_not_drowned_by_noise():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 3)), columns=["dose", "age", "height"])
    result = kmlab.cluster(frame.assign(dose=frame.dose + 20 * GROUPS))
    assert result.clear and adjusted_rand_score(GROUPS, result.labels) == 1


@pytest.mark.parametrize(
    ("name", "k"),
    [("below_limit", 3), ("code_99", 2), ("code_999", 3), ("rounding_noise", 2), ("close_coordinates", 3)],
)
def test_hard_tables_give_their_groups(name, k):
    result = kmlab.cluster(Path(__file__).parent / "data" / "hard_tables" / f"{name}.csv")
    assert (result.k, result.clear) == (k, True)


def test_a_long_tail_does_not_take_the_segments():
    amounts = pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (500, 2)))
    assert kmlab.cluster(amounts, 3).sizes.min() > 100 > kmlab.cluster(amounts, 3, scale="standard").sizes[1]


def test_json_is_the_whole_output(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = command(capsys, "cluster", SHOPPERS, "--exclude", "age", "--names", "a,b,c", "--json")
    found = json.loads(out)
    assert (status, err, list(tmp_path.iterdir())) == (0, "", [])
    assert (found["rows"], found["rows_used"], found["columns"]) == (240, 240, MEASURES[1:])
    assert (found["k"], found["names"], type(found["clear"])) == (3, ["a", "b", "c"], bool)
    assert [i for i, note in enumerate(found["notes"]) if note == "some values missing"] == [63]
    groups = pd.read_csv(SHOPPERS).groupby(pd.Series(found["labels"]))
    assert found["sizes"] == groups.size().tolist()
    np.testing.assert_allclose(np.array(found["centers"])[:, 0], groups.visits_per_month.mean())
    profiles = found["profiles"]
    assert set(profiles) == {"town", "store_type", "age", "used_coupon"} < set(found["left_out"])
    np.testing.assert_allclose(profiles["age"], groups.age.mean())
    np.testing.assert_allclose(profiles["used_coupon"], groups.used_coupon.agg(lambda c: (c == "yes").mean()))
    towns = groups.town.value_counts(normalize=True).unstack(fill_value=0)
    assert profiles["town"] == [pytest.approx(shares) for shares in towns.to_dict("records")]


def test_the_labelled_frame_can_be_grouped():
    result = kmlab.cluster(SHOPPERS, 4)
    np.testing.assert_allclose(result.labelled.groupby("cluster")[MEASURES].mean(), result.centers)
    assert result.table.cells["online_share"][0] == "39%"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.csv"], not_found("nowhere.csv")),
        ([SHOPPERS, "-k", 0], "k must be"),
        ([SHOPPERS, "-k", 500], "240"),
        ([SHOPPERS, "--columns", "agee"], "did you mean 'age'"),
        ([SHOPPERS, "--exclude", "agee"], "did you mean 'age'"),
        ([SHOPPERS, "--trim", 5], "such as 0.05"),
        ([SHOPPERS, "-k", 3, "--names", "a,b"], "2 names given for 3 segments"),
        ([SHOPPERS, "--names", "a,a"], "a name of its own"),
        ([SHOPPERS, "--encoding", "klingon"], "klingon"),
    ],
)
def test_mistakes_get_one_line(capsys, tmp_path, arguments, cause):
    status, out, err = command(capsys, "cluster", *arguments, "--out", tmp_path)
    assert (status, out, err.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert cause in err
