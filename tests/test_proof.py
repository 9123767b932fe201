"""The bound is checked against brute force, in exact fractions where rounding is what is tested."""

import csv
import subprocess
import sys
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from oracles import assert_fixed_point, blobs, squared_distances
from sklearn.datasets import load_wine

import kmlab
from kmlab.proof import Proof, assess, check, market, proving
from kmlab.proof.axes import Axes
from kmlab.proof.budget import Budget


def exact(values):
    return np.vectorize(lambda value: Fraction(float(value)), [object])(values)


def group_sses(X, weights):
    """The exact SSE of every group of rows, by its bit mask."""
    X, weights, sses = exact(X), exact(weights), {}
    for mask in range(2 ** len(X)):
        rows = [i for i in range(len(X)) if mask >> i & 1 and weights[i]]
        w = weights[rows]
        sses[mask] = w @ ((X[rows] - w @ X[rows] / w.sum()) ** 2).sum(axis=1) if rows else 0
    return sses


def optimum(sses, k):
    @cache
    def least(mask, groups):
        if groups == 1:
            return sses[mask]
        return min(sses[part] + least(mask ^ part, groups - 1) for part in sses if part & mask == part)

    return least(max(sses), k)


def most_collected(sses, weights, prices):
    """A centre does best at the mean of some group, where it collects the group's prices less its SSE."""
    paid = exact(weights) * exact(prices)
    return max(sum(paid[i] for i in range(len(paid)) if mask >> i & 1) - sse for mask, sse in sses.items())


def gains(X, prices, centers):
    return np.maximum(0, prices[:, None] - squared_distances(X, centers)).sum(axis=0)


@st.composite
def problems(draw):
    n, d = draw(st.integers(1, 7)), draw(st.sampled_from([1, 1, 2, 3, 5, 9]))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    X = rng.integers(3, size=(n, d)).astype(float) if draw(st.booleans()) else rng.normal(size=(n, d))
    X = X[rng.integers(n, size=n)] if draw(st.booleans()) else X
    X[: n // 2] += draw(st.sampled_from([0, 0, 1e4, 1e9, 1e14]))
    X = (X + draw(st.sampled_from([0, 1e6, -1e12]))) * draw(st.sampled_from([1, 1, 1e-120, 1e120]))
    weights = rng.choice(draw(st.sampled_from([[1.0], [0.0, 1, 2, 5], [1e-9, 0.3, 1e9]])), n)
    assume(weights.any())
    return X, draw(st.integers(1, len(np.unique(X[weights > 0], axis=0)))), weights


@settings(max_examples=100)
@given(problems(), st.sampled_from([0, 1e-4]), st.sampled_from([1e-5, 0.02]))
@example((np.array([[1e-120], [0]]), 1, np.array([1e90, 1])), 0, 0.02)  # a price would underflow
def test_the_prices_certify_a_bound_that_no_clustering_beats(problem, gap, effort):
    X, k, weights = problem
    proof, sses = kmlab.prove(X, k, weights, gap, effort=effort), group_sses(X, weights)
    certified = exact(weights) @ exact(proof.prices) - k * most_collected(sses, weights, proof.prices)
    assert 0 <= Fraction(proof.lower) <= certified <= optimum(sses, k)
    assert proof.fit.sse <= kmlab.kmeans(X, k, weights=weights).sse
    assert 0 <= proof.gap <= 1


@given(problems(), st.integers(0, 10**6), st.sampled_from([0, 1e4, 1e7]))
def test_the_ceiling_is_never_too_low_at_any_prices_even_when_cut_short(problem, seed, work):
    X, _, weights = problem
    prices = np.random.default_rng(seed).uniform(-1, 4, len(X)) * np.ptp(X[: 1 + len(X) // 3] + 0.0) ** 2
    slack = 1e-6 * weights @ np.abs(prices) + 1e-15 * weights.sum() * np.abs(X).max() ** 2
    ceiling, _ = check.ceiling((X.T.copy(), weights, prices), 0.0, slack, work, Budget(work))
    assert ceiling >= most_collected(group_sses(X, weights), weights, prices)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(0, 4), st.integers(1, 4))
def test_the_rest_of_the_axes_stays_under_its_ceiling(seed, leading, k):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(7, 5)), rng.uniform(0.1, 1, 7)
    X -= np.average(X, axis=0, weights=weights)
    lens, prices, ceiling = Axes(X, weights, k).split(leading)
    whole, lead = group_sses(X, weights), group_sses(np.c_[X @ lens, np.zeros(7)], weights)
    rest = {mask: whole[mask] - lead[mask] for mask in whole}
    assert most_collected(rest, weights, prices) <= ceiling + 1e-12


def test_the_check_catches_a_peak_that_mean_shift_misses():
    # Each corner's disc stops short of the others, so mean shift stays on whichever corner it starts from.
    X = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(3) * 2 * np.pi / 3])
    prices = np.full(3, 2.5)
    assert ((squared_distances(X, X) < prices) == np.eye(3)).all()
    assert gains(X, prices, X).max() == 2.5
    ceiling, peaks = check.ceiling((X.T.copy(), np.ones(3), prices), 2.5, 1e-6, 1e9, Budget(1e9))
    assert 4.5 <= ceiling <= 4.7
    assert gains(X, prices, peaks).max() > 4.3


def test_a_search_that_never_climbs_still_gives_a_true_bound(monkeypatch):
    monkeypatch.setattr(market, "CLIMB", 0)
    monkeypatch.setattr(market.Market, "_scouts", lambda self: self.X[:1])
    X = np.random.default_rng(0).random((60, 2))
    proof = kmlab.prove(X, 5, effort=0.02)
    grid = np.array(list(product(np.linspace(0, 1, 200), repeat=2)))
    assert 0 < proof.lower <= proof.prices.sum() - 5 * gains(X, proof.prices, grid).max()


def test_published_optima_are_found_and_proved(reference_data):
    with (reference_data / "optima/published_sse.csv").open(encoding="utf-8") as file:
        for name, k, sse in list(csv.reader(file))[1:]:
            proof = kmlab.prove(np.loadtxt(reference_data / f"optima/{name}.txt"), int(k))
            assert proof.lower <= float(sse) == pytest.approx(proof.fit.sse)
            assert proof.gap <= (2e-4 if (name, k) == ("ruspini", "8") else 1e-4), (name, k)


def test_clumps_of_very_different_sizes_close(reference_data):
    assert kmlab.prove(np.loadtxt(reference_data / "planar/fl3795.txt"), 80).gap <= 1e-4


def test_thirteen_columns_close():
    X = load_wine().data
    assert kmlab.prove((X - X.mean(axis=0)) / X.std(axis=0), 3).gap <= 1e-4


def test_the_bounds_centres_better_the_fit():
    X, plain, proofs = np.random.default_rng(0).random((600, 2)), [], []
    for seed in range(3):
        plain.append(kmlab.kmeans(X, 40, seed=seed).sse)
        proofs.append(kmlab.prove(X, 40, seed=seed))
        assert proofs[-1].fit.sse <= plain[-1]
        assert_fixed_point(X, proofs[-1].fit)
        assert (np.diff(proofs[-1].fit.sizes) <= 0).all()
    assert sum(proof.fit.sse for proof in proofs) < sum(plain)


def test_a_weight_counts_as_repeats_and_an_offset_changes_nothing():
    X, weights = blobs(80, 2, 4, spread=4)[0], np.random.default_rng(0).integers(4, size=80)
    weighted, repeated = kmlab.prove(X, 4, weights), kmlab.prove(X.repeat(weights, axis=0) + 1e8, 4)
    assert max(weighted.gap, repeated.gap) <= 1e-4
    assert weighted.lower == pytest.approx(repeated.lower, rel=1e-4)


def test_a_cluster_for_each_distinct_row_leaves_no_gap():
    proof = kmlab.prove([0.1] * 3 + [0.7] * 7, 2)
    assert (proof.fit.sse, proof.lower, proof.gap) == (0, 0, 0)


def test_wide_data_gets_at_least_the_bound_of_its_eigenvalues():
    X = blobs(60, 300, 3, spread=0.5)[0]
    trailing = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[2:]
    proof = kmlab.prove(X, 3, effort=0.02)
    assert (trailing**2).sum() < proof.lower < proof.fit.sse


def test_a_seed_gives_one_proof_on_any_number_of_threads(monkeypatch):
    X, proofs = blobs(400, 7, 4, spread=2)[0], []
    for threads in "1", "3":
        monkeypatch.setenv("KMLAB_NUM_THREADS", threads)
        proofs.append(kmlab.prove(X, 6, seed=5, effort=0.05))
    assert proofs[0].lower == proofs[1].lower
    assert (proofs[0].prices == proofs[1].prices).all()


def test_assess_keeps_a_poor_fit_and_measures_it():
    table = pd.DataFrame(blobs(200, 2, 6)[0], columns=["a", "b"])
    best, poor = kmlab.kmeans(table, 6), kmlab.kmeans(table, 6, init="first", search=False, max_iter=1)
    proof = assess(table[["b", "a"]], poor)
    assert proof.fit is poor
    assert best.sse * 0.999 < proof.lower <= best.sse < poor.sse
    with pytest.raises(ValueError, match="fit must be of these rows"):
        assess(table[1:], best)


def test_assess_says_that_it_proved_nothing_of_a_large_table():
    X = blobs(proving.QUICK_LIMITS["rows"] + 1, 2, 3)[0]
    proof = assess(X, kmlab.kmeans(X, 3))
    assert (proof.lower, proof.weak, proof.prices.any()) == (0, True, False)


@pytest.mark.parametrize(
    ("lower", "words"),
    [
        (100, "Proved: no clustering into 2 groups has a lower SSE."),
        (99.996, "Proved: no clustering into 2 groups has an SSE more than 0.01% lower."),
        (99.249, "more than 0.76% lower."),
        (77.9, "weak: it shows only that no clustering into 2 groups has an SSE more than 23% lower."),
        (0, "Nothing was proved"),
    ],
)
def test_the_verdict_never_claims_too_much(lower, words):
    fit = kmlab.kmeans([0, 10, 100, 110], 2)
    assert words in Proof(fit, lower, np.zeros(4), 1e-4).verdict


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((100_001, 1), {}, "100,000 rows"),
        ((1_001, 5_000), {}, "5,000,000 numbers"),
        ((2_000, 1), {"k": 1_001}, "1,000 clusters"),
        ((5, 1), {"k": "3"}, "k must be a whole number"),
        ((5, 1), {"gap": 1}, "gap must be"),
        ((5, 1), {"gap": np.nan}, "gap must be"),
        ((5, 1), {"effort": 0}, "effort must be"),
        ((5, 1), {}, "only 1 distinct row"),
    ],
)
def test_bad_input_is_named(shape, options, message):
    with pytest.raises(ValueError, match=message):
        kmlab.prove(np.zeros(shape), **{"k": 2, **options})


def test_a_long_proof_shows_progress_and_hears_ctrl_c():
    script = """
import _thread, threading, numpy as np, kmlab
from kmlab.engine import progress
X = np.random.default_rng(0).random((500, 30))
kmlab.prove(X, 5, effort=0.01)
progress.QUIET_SECONDS = 0.1
threading.Timer(2, _thread.interrupt_main).start()
kmlab.prove(X, 5, effort=1e6)
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).stderr
    assert b"proof: " in errors
    assert b"KeyboardInterrupt" in errors


def test_the_warm_up_leaves_a_proof_nothing_to_compile():
    script = """
import kmlab
from kmlab.proof import check, descent, kernels, warm_up
used = check._halve, descent._direction, kernels.climb, kernels.pair_up, kernels.shortfall
warm_up._call_each_kernel()
before = [kernel.signatures for kernel in used]
kmlab.prove(kmlab.datasets.four_clusters(), 5)
assert all(before) and before == [kernel.signatures for kernel in used]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
