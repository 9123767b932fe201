"""Inputs on which k-means programs are known to go wrong."""

import _thread
import multiprocessing
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from oracles import assert_fixed_point, blobs, groups

from kmlab import KMeans, datasets, kmeans, seeding, trials, trimmed_kmeans, tutorials
from kmlab.engine import progress

both_solvers = pytest.mark.parametrize("search", [False, True])


@both_solvers
@pytest.mark.parametrize(("offset", "repeats"), [(1.7e9, 1), (1e15, 5000)])
def test_a_large_common_offset(offset, repeats, search):
    X = np.repeat([0, 1, 2, 10, 11, 12], repeats) + offset
    fit = kmeans(X, 2, search=search)
    assert (fit.centers.ravel() - offset).tolist() == [1, 11]
    assert fit.labels.tolist() == fit.predict(X).tolist() == np.repeat([0, 1], 3 * repeats).tolist()


@both_solvers
def test_float32_with_a_wide_range(search):
    X = np.float32([0, 0.1, 1, 1.1, 1e5, 1e5 + 0.1])
    assert kmeans(X, 3, X[::2], search).labels.tolist() == [0, 0, 1, 1, 2, 2]


def test_rows_that_float32_cannot_tell_apart_get_centres_of_their_own():
    X = [-0.6, -0.6 + 1e-10, -0.6 + 9e-10, -0.6 + 10e-10, 1]
    assert kmeans(X, np.int64(3)).labels.tolist() == [0, 0, 1, 1, 2]


def test_an_outlier_does_not_loosen_the_stop_rule():
    X = [*range(10), 10_000]
    fit = kmeans(X, 3, [0, 1, 10_000], search=False)
    assert fit.sse == 20  # 22.5 if the tie of 4 between 1.5 and 6.5 went to the higher index
    assert_fixed_point(X, fit)


def test_an_outlier_that_leaves_a_cluster_takes_its_rounding_along():
    fit = kmeans([1, 2, 3, 1e18, 1.1e18], 2, [0, 2.1e18], search=False, trace=True)
    assert fit.steps[1].centers.ravel().tolist() == [2, 1.05e18]


@both_solvers
def test_an_empty_cluster_is_refilled(search):
    fit = kmeans([0, 1, 2, 10, 11, 12], 3, [0, 10, 100], search)
    assert fit.sizes.all()
    assert fit.sse == 2.5


@both_solvers
@pytest.mark.parametrize("init", ["k-means++", "random", "box", "first", [1, 4, 7]])
@pytest.mark.parametrize("repeats", [1, 3000])
def test_fewer_distinct_rows_than_k(init, repeats, search):
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        kmeans([1, 1, 1, 7, 7] * repeats, 3, init, search)


def test_one_numbering_for_every_seed():
    assert {tuple(kmeans([0, 1, 10, 11, 20, 21], 3, seed=seed).labels) for seed in range(30)} == {
        (0, 0, 1, 1, 2, 2)
    }
    assert kmeans([0, 10, 11], 2).labels.tolist() == [1, 0, 0]
    assert kmeans([0, 10, 11], 2, init=[0, 10]).labels.tolist() == [0, 1, 1]


def test_renumbering_leaves_no_tie_on_the_wrong_side():
    X = [0, 2, 3, 3, 3]  # 2 can come to lie midway between the centres 1 and 3
    for rows in permutations(X):
        assert_fixed_point(rows, kmeans(rows, 2, "first", search=False))


def test_one_partition_for_every_row_order():
    rng = np.random.default_rng(0)
    X = rng.random((30, 2))
    for seed in range(20):
        order = rng.permutation(30)
        np.testing.assert_array_equal(kmeans(X[order], 4, seed=seed).labels, kmeans(X, 4).labels[order])


def test_the_corners_of_a_rectangle():
    for seed in range(100):
        assert kmeans([[0, 0], [1.2, 0], [0, 1], [1.2, 1]], 2, seed=seed).sse == 1


@pytest.mark.parametrize("init", ["k-means++", "random", "box", "first", [2, 1000]])
def test_a_row_of_weight_zero_attracts_no_centre(init):
    assert sorted(kmeans([0, 4, 1000], 2, init, weights=[5, 5, 0]).centers.ravel()) == [0, 4]


@both_solvers
def test_a_fit_that_is_cut_short_says_so(search):
    X = np.random.default_rng(0).random((500, 2))
    fit = kmeans(X, 9, search=search, max_iter=2)
    assert (fit.converged, fit.n_iter) == (False, 2)
    assert "cut short" in repr(fit)
    np.testing.assert_array_equal(fit.labels, fit.predict(X))
    assert fit.sse == pytest.approx(((X - fit.centers[fit.labels]) ** 2).sum())


def test_a_search_that_is_cut_short_at_a_fixed_point_has_not_converged():
    X = datasets.four_clusters()
    runs = trials.repeat(X, 4, 200)
    trap = runs.starts[(runs.wrong & ~runs.lost).argmax()]
    whole = kmeans(X, 4, trap)
    assert whole.sse < kmeans(X, 4, trap, search=False).sse / 2
    for max_iter in range(1, whole.n_iter + 2):
        fit = kmeans(X, 4, trap, max_iter=max_iter)
        assert fit.converged == (max_iter >= whole.n_iter)
        np.testing.assert_array_equal(fit.labels, fit.predict(X))


@pytest.mark.parametrize("solve", [kmeans, trimmed_kmeans, tutorials.bounding_box, tutorials.custom])
def test_predict_matches_columns_by_name(solve):
    frame = pd.DataFrame(datasets.four_clusters(), columns=["x", "mass_kg"])
    fit = solve(frame, 3)
    shuffled = frame[["mass_kg", "x"]].assign(note="text")
    np.testing.assert_array_equal(fit.predict(shuffled), fit.predict(frame))
    with pytest.raises(ValueError, match="no columns named 'mass_kg'"):
        fit.predict(frame.rename(columns={"mass_kg": "mass_g"}))


def test_the_estimator_takes_a_masked_value_for_a_missing_one():
    X = np.ma.masked_equal([[1.0], [2], [-9999], [8]], -9999)
    for call in KMeans(2).fit, KMeans(2).fit(X[:2]).predict:
        with pytest.raises(ValueError, match=r"missing value .* row 2"):
            call(X)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([0, 1, np.nan, 10, 11], {}, r"missing value \(NaN\) at row 2, column 0"),
        (np.float32([[0, 1], [2, -np.inf]]), {}, "-inf, .* at row 1, column 1"),
        (np.ma.masked_equal([1, 2, 3], 3), {}, "missing value .* row 2"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([1, None])}), {}, "row 1, column 1"),
        ([0, 1e200], {}, "beyond the limit"),
        ([[1, 2], [3, "four"]], {}, "'four' at row 1, column 1"),
        ([1j, 2], {}, "real numbers"),
        ([[1, 2], [3]], {}, "differ in length"),
        ([], {}, "shape"),
        (np.ones((2, 2, 2)), {}, "shape"),
        ([1, 2, 3], {"k": 0}, "k must be"),
        ([1, 2, 3], {"k": 2.5}, "k must be"),
        ([1, 2, 3], {"k": 4}, "only 3 distinct rows"),
        ([1, 2, 3], {"k": 10**9}, "limit"),
        ([1, 2, 3], {"init": "kmeans++"}, "one of 'k-means"),
        ([1, 2, 3], {"init": [1, 2, 3]}, "init must have k = 2 rows"),
        ([1, 2, 3], {"init": [1, np.nan]}, "init has a missing value"),
        ([1, 2, 3], {"weights": [1, -1, 1]}, "row 1 has -1"),
        ([1, 2, 3], {"weights": [1, 1]}, "each of the 3 rows"),
        ([1, 2, 3], {"weights": [0, 0, 0]}, "all weights are zero"),
        ([1, 2, 3], {"weights": [0, 0, 1]}, "only 1 distinct row with a weight"),
        ([1, 2, 3], {"max_iter": 0}, "max_iter must be"),
        ([1, 2, 3], {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        kmeans(X, **{"k": 2, **options})


def test_every_type_and_layout_gives_one_result_and_is_left_alone():
    X = np.random.default_rng(0).integers(0, 200, (300, 9))
    expected = kmeans(X.astype(float), 5)
    forms = [X.astype(kind) for kind in ("u1", "i8", "f2", "f4", ">f8", object)]
    forms += [np.asfortranarray(X, float), X.astype(float).repeat(2, axis=1)[:, ::2]]
    for form in [*forms, X.tolist(), pd.DataFrame(X), pd.DataFrame(X).convert_dtypes()]:
        np.testing.assert_array_equal(kmeans(form, 5).centers, expected.centers)
        np.testing.assert_array_equal(form, X)
    assert all(form.flags.writeable for form in forms)


def test_a_memory_map_is_not_copied(tmp_path):
    X, truth = blobs(1_000_000, 16, 4)
    np.save(tmp_path / "X.npy", X.astype("float32"))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    kmeans(mapped[:20_000], 4)  # loading the kernels takes memory too
    tracemalloc.start()
    fit = kmeans(mapped, 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * len(X)
    assert groups(fit.labels[:999]) == groups(truth[:999])


def fit_bits(n=60_000):
    fit = kmeans(np.random.default_rng(0).normal(size=(n, 2)), 5)
    return fit.centers.tobytes(), fit.labels.tobytes(), fit.sse


@pytest.mark.parametrize("n", [2000, 60_000])
def test_the_same_bits_for_any_thread_count(monkeypatch, n):
    results = set()
    for threads in "1", "2", "7":
        monkeypatch.setenv("KMLAB_NUM_THREADS", threads)
        results.add(fit_bits(n))
    assert len(results) == 1


def test_the_start_does_not_depend_on_where_memory_lies():
    X, starts, clutter = np.random.default_rng(0).random((20, 2)), set(), []
    for size in range(300):
        clutter.append(bytes(400 + size))
        starts.add(seeding.start(X, 6).tobytes())
    assert len(starts) == 1


def test_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fit_bits, [60_000] * 4)) == {fit_bits()}


@pytest.mark.skipif(sys.platform != "linux", reason="fork is the custom only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_fork(monkeypatch):
    monkeypatch.setenv("KMLAB_NUM_THREADS", "2")
    expected = fit_bits()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_bits).get(timeout=120) == expected


def test_ctrl_c_stops_a_long_fit_and_the_next_is_unharmed():
    X, expected = np.random.default_rng(0).random((400_000, 16)), fit_bits()
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        kmeans(X, 500)
    assert fit_bits() == expected


def test_long_fits_show_progress(monkeypatch, capsys):
    X = np.random.default_rng(0).random((100_000, 8))
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    silent = kmeans(X, 20, search=False, max_iter=9, progress=False)
    assert not capsys.readouterr().err
    assert kmeans(X, 20, search=False, max_iter=9).sse == silent.sse
    assert "passes" in capsys.readouterr().err


def test_importing_kmlab_loads_no_heavy_library():
    code = "import kmlab, sys; print({'numba', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
