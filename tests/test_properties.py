from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from oracles import assert_fixed_point, blobs, brute_force_sse, groups

from kmlab import kmeans, lloyd, tutorials

seeds = st.integers(0, 2**32 - 1)
inits = st.sampled_from(["k-means++", "random", "box", "first"])


@st.composite
def problems(draw, most_rows=300):
    """Points in general position, a k, and a generator for more."""
    n, d = draw(st.integers(2, most_rows)), draw(st.sampled_from([1, 2, 3, 7, 8, 9, 33]))
    X, _ = blobs(n, d, draw(st.integers(1, 6)), draw(seeds), spread=4)
    return X, draw(st.integers(1, min(n, 20))), np.random.default_rng(draw(seeds))


@st.composite
def awkward(draw):
    """Ties, repeats, and values of very different sizes."""
    values = st.integers(-3, 3).map(float) | st.sampled_from([0.1, 1e-9, 1e9, 1e9 + 1, -1e18])
    X = draw(arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=values))
    return X, draw(st.integers(1, len(np.unique(X, axis=0))))


def assert_equals_plain(X, start, weights=None):
    update = lloyd.update if weights is None else partial(lloyd.update, weights=weights)
    expected = tutorials.custom(X, len(start), update=update, init=start)
    if not expected.sizes.all():
        reject()
    fit = kmeans(X, len(start), start, search=False, weights=weights, trace=True)
    for step, plain in zip(fit.steps, expected.steps, strict=True):
        np.testing.assert_array_equal(step.labels, plain.labels)
        np.testing.assert_allclose(step.centers, plain.centers, rtol=1e-10, atol=1e-10)


@given(problems(), st.sampled_from(["float32", "float64"]), st.booleans())
def test_every_pass_equals_the_plain_steps(problem, dtype, weighted):
    X, k, rng = problem
    X = X.astype(dtype)
    assert_equals_plain(X, X[:k].astype(float), rng.uniform(0.1, 9, len(X)) if weighted else None)


@given(seeds, st.integers(1, 3), st.integers(2, 6))
def test_ties_fall_as_in_the_plain_steps(seed, d, k):
    X = np.random.default_rng(seed).integers(-5, 6, (60, d))
    assert_equals_plain(X, X[:k].astype(float))


@pytest.mark.parametrize(("n", "d", "k"), [(20_000, 2, 20), (3000, 70, 37), (4000, 24, 110)])
def test_threads_and_bounds_equal_the_plain_steps(n, d, k):
    X = np.random.default_rng(0).random((n, d))
    assert_equals_plain(X, X[:k])


@given(problems(), inits, seeds)
def test_sse_never_rises_and_tracing_changes_nothing(problem, init, seed):
    X, k, _ = problem
    fit = kmeans(X, k, init, seed=seed, trace=True)
    assert all(after.sse <= before.sse * (1 + 1e-12) for before, after in pairwise(fit.steps))
    assert fit.sse <= kmeans(X, k, init, search=False, seed=seed).sse * (1 + 1e-12)
    assert len(fit.steps) == fit.n_iter
    np.testing.assert_array_equal(fit.steps[-1].labels, fit.labels)
    np.testing.assert_array_equal(fit.centers, kmeans(X, k, init, seed=seed).centers)


@given(awkward(), inits, st.booleans())
def test_awkward_data_ends_at_a_fixed_point(problem, init, search):
    X, k = problem
    assert_fixed_point(X, kmeans(X, k, init, search))


@given(problems(14), st.sampled_from([(1, 1e-200), (1e-9, 0.3, 1e9), (1, 1e30)]), inits)
def test_very_unequal_weights_end_at_their_means(problem, sizes, init):
    X, k, rng = problem
    weights = rng.choice(sizes, len(X))
    fit = kmeans(X, k, init, weights=weights, max_iter=200)
    assert fit.converged
    np.testing.assert_allclose(fit.centers, lloyd.update(X, fit.labels, k, weights), rtol=1e-9, atol=1e-9)


@given(problems(), st.booleans())
def test_weights_equal_repeats_in_any_order(problem, search):
    X, k, rng = problem
    weights = rng.integers(0, 4, len(X))
    assume(np.count_nonzero(weights) >= k)
    weighted = kmeans(X, k, search=search, weights=weights)
    repeated = kmeans(rng.permutation(X.repeat(weights, axis=0)), k, search=search)
    np.testing.assert_allclose(weighted.centers, repeated.centers, atol=1e-10)
    assert weighted.sse == pytest.approx(repeated.sse)


@given(problems(60), st.sampled_from([1e-200, 1e-6, 3, 1e120]), st.sampled_from([0, -7, 1e6]), st.booleans())
def test_shifting_and_scaling_keep_the_partition(problem, scale, shift, search):
    X, k, _ = problem
    assert groups(kmeans((X + shift) * scale, k, search=search).labels) == groups(
        kmeans(X, k, search=search).labels
    )


@given(problems(8), seeds)
def test_tiny_cases_equal_brute_force(problem, seed):
    X, k, _ = problem
    k = min(k, 3)
    assert kmeans(X, k, seed=seed).sse == pytest.approx(brute_force_sse(X, k), abs=1e-12)
