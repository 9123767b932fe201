import json
from pathlib import Path

import numpy as np
import pytest
from oracles import groups
from scipy.spatial import ConvexHull

from kmlab import datasets, kmeans, seeding, trials, tutorials

OCTAVE = Path(__file__).parent / "data"


def check_tutorial_1(X, results):
    cases = json.loads(results.read_text())["cases"]
    together = trials.from_starts(X, [case["init"] for case in cases])
    assert len(cases) >= 12
    for run, case in enumerate(cases):
        fit, plain = tutorials.bounding_box(X, 4, case["init"]), tutorials.custom(X, 4, init=case["init"])
        assert (plain.labels.tolist(), plain.n_iter) == (case["labels"], case["n_iter"])
        assert fit.labels.tolist() == together.labels(run).tolist() == case["labels"]
        assert fit.n_iter == len(fit.steps) == together.n_iter[run] == case["n_iter"]
        for centers in fit.centers, plain.centers, together.centers[run]:
            np.testing.assert_allclose(centers, np.array(case["centers"], float), rtol=0, atol=1e-12)
        assert [fit.sse, together.sse[run]] == pytest.approx([case["sse"]] * 2, rel=1e-12)
        assert together.wrong[run] == (case["outcome"] != "right_grouping")
        assert together.lost[run] == (case["outcome"] == "empty_cluster")


def test_tutorial_1_matches_octave():
    check_tutorial_1(datasets.four_clusters(), OCTAVE / "tutorial1_octave.json")


def test_tutorial_1_matches_octave_on_the_original_points(reference_data):
    check_tutorial_1(np.loadtxt(reference_data / "testSet.txt"), reference_data / "testSet_octave.json")


def test_tutorial_2_matches_octave_pass_by_pass():
    expected = json.loads((OCTAVE / "tutorial2_octave.json").read_text())
    fit = tutorials.first_rows(datasets.uniform_3d(), 3)
    assert (fit.n_iter, fit.labels.tolist()) == (expected["n_iter"], expected["labels"])
    assert fit.sse == pytest.approx(expected["sse"], rel=1e-12)
    for step, octave in zip(fit.steps, expected["steps"], strict=True):
        assert step.labels.tolist() == octave["labels"]
        assert step.shift == pytest.approx(octave["shift"], abs=1e-12)
        np.testing.assert_allclose(step.centers, octave["centers"], rtol=0, atol=1e-12)


def test_tutorial_2_stops_too_soon_on_tiny_units_and_kmeans_does_not():
    X, blocks = datasets.uniform_3d() * 1e-6, groups(np.arange(30) // 10)
    fit = tutorials.first_rows(X, 3)
    assert fit.n_iter == 1
    assert groups(fit.labels) != blocks
    assert groups(kmeans(X, 3, "first", search=False).labels) == blocks


def test_tutorial_2_names_the_cluster_that_empties():
    with pytest.raises(ValueError, match="cluster 1 has no points") as caught:
        tutorials.first_rows([1, 1, 5, 9], 3)
    assert [step.labels.tolist() for step in caught.value.fit.steps] == [[0, 0, 2, 2]]


def test_your_own_steps_drive_the_loop():
    def medians(X, labels, k):
        return [np.median(X[labels == j], axis=0) for j in range(k)]

    fit = tutorials.custom([0, 1, 5, 20, 21, 40], 2, update=medians, init=[0, 5])
    assert [step.centers.ravel().tolist() for step in fit.steps] == [[0.5, 20.5], [1, 21], [1, 21]]
    assert [step.assigned_sse for step in fit.steps] == [1707, 401.5, 379]


@pytest.mark.filterwarnings("error")
def test_textbook_steps_lose_a_centre_as_tutorial_1_does():
    def assign(X, centers):
        return ((X[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)

    def update(X, labels, k):
        return np.array([X[labels == j].mean(axis=0) for j in range(k)])

    fit = tutorials.custom([0, 1, 10, 11], 3, assign, update, init=[-50, 0, 1])
    assert fit.labels.tolist() == [1, 1, 2, 2]


def test_steps_that_go_round_in_circles_are_stopped():
    fit = tutorials.custom(
        [0, 1, 10, 11], 2, lambda X, centers: abs(X - centers.T).argmax(axis=1), init=[0, 11]
    )
    assert not fit.converged


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"assign": lambda X, centers: None}, "assign must return .* nothing"),
        ({"assign": lambda X, centers: X - centers.T}, r"shape \(4,\), but it returned shape \(4, 2\)"),
        ({"assign": lambda X, centers: [1, 1, 2, 2]}, "from 0 to 1, but gave 2 to row 2"),
        ({"update": lambda X, labels, k: X.mean(axis=0)}, "update must return a centre for each cluster"),
        ({"update": lambda X, labels, k: [[0], [np.nan]]}, "cluster 1, which has points"),
    ],
)
def test_a_slip_in_your_own_steps_is_named(steps, message):
    with pytest.raises(ValueError, match=message):
        tutorials.custom([0, 1, 10, 11], 2, init=[0, 11], **steps)


def test_the_box_start_is_drawn_a_column_at_a_time():
    X, rng = datasets.four_clusters(), np.random.default_rng(7)
    columns = [column.min() + np.ptp(column) * rng.random(4) for column in X.T]
    np.testing.assert_array_equal(seeding.start(X, 4, "box", seed=7), np.transpose(columns))


def test_uniform_3d_is_the_tutorials_matrix():
    np.testing.assert_array_equal(datasets.uniform_3d(), np.loadtxt(datasets.LAB / "data" / "uniform_3d.txt"))


@pytest.mark.parametrize(
    ("seed", "outputs"),
    [
        (0, [0.95012928514717543, 0.23113851357428783, 0.19881426776106215, 0.95821429290740678]),
        (1, [0.95278214965661512, 0.70406216677499767, 0.567888671171215, 0.5830638860893913]),
        (10, [0.44928153271567406, 0.20880305919140069, 0.62132119019233445, 0.10085808010240752]),
        (12, [0.52656365511696601, 0.75020518312092488, 0.58816384551527778, 0.66096728309869157]),
        (13, [0.82144894288700809, 0.61588054780747681, 0.78784810931818461, 0.91618713805365259]),
        (14, [0.69395804426682728, 0.68062489134791571, 0.079092296037029108, 0.90265612395223715]),
    ],
)
def test_uniformdata_check_values(seed, outputs):
    assert datasets.uniformdata((1000, 1), seed)[[0, 1, 29, 999], 0].tolist() == outputs


def test_uniformdata_matches_values_published_from_matlab():
    from_cora_toolbox = [0.9527821496566151, 0.8407431981130701, 0.8929320288328670]
    assert datasets.uniformdata((30, 1), 1)[[0, 4, 27], 0] == pytest.approx(from_cora_toolbox, abs=1e-16)
    assert round(ConvexHull(datasets.uniformdata((25, 3), 1)).volume, 4) == 0.3561
    assert datasets.uniformdata(3, 0).shape == (3, 3)
