import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kmlab
from kmlab import KMeans

FOUR = kmlab.datasets.four_clusters()
BEST = 169.3380


@pytest.mark.filterwarnings("ignore:cannot make 8 clusters")
@parametrize_with_checks([KMeans()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_takes_every_parameter_that_scikit_learn_does():
    assert KMeans(**sklearn.cluster.KMeans(4).get_params()).fit(FOUR).inertia_ == pytest.approx(BEST)


@given(st.integers(1, 6), st.integers(1, 100), st.integers(0, 999))
def test_the_same_start_gives_scikit_learns_results(k, d, seed):
    rng = np.random.default_rng(seed)
    X, new, weights = rng.normal(size=(120, d)), rng.normal(size=(31, d)), rng.uniform(0.5, 2, 120)
    ours, theirs = (
        kind(k, init=X[:k], n_init=1, tol=0).fit(X, sample_weight=weights)
        for kind in (KMeans, sklearn.cluster.KMeans)
    )
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert np.array_equal(ours.predict(new), theirs.predict(new))
    assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_)
    assert (ours.inertia_, ours.n_iter_) == pytest.approx((theirs.inertia_, theirs.n_iter_))
    assert ours.transform(new) == pytest.approx(theirs.transform(new))
    assert ours.score(new, None, weights[:31]) == pytest.approx(theirs.score(new, None, weights[:31]))


@pytest.mark.parametrize("shape", [(20_000, 3), (700, 300)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_transform_is_exact_at_a_large_offset(shape, dtype):
    X = (np.random.default_rng(0).normal(size=shape) + (1e9 if dtype == np.float64 else 1e2)).astype(dtype)
    model = KMeans(41, search=False, random_state=0).fit(X)
    distances = model.transform(X)
    assert distances.dtype == model.cluster_centers_.dtype == dtype
    tolerance = 1e-12 if dtype == np.float64 else 1e-4
    assert np.abs(distances - cdist(X, model.cluster_centers_)).max() < tolerance


def test_pipeline_and_grid_search():
    X, species = load_iris(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0)).set_output(transform="pandas")
    folds = KFold(3, shuffle=True, random_state=0)
    grid = GridSearchCV(pipeline, {"kmeans__n_clusters": [1, 3, 12]}, scoring="adjusted_rand_score", cv=folds)
    assert grid.fit(X, species).best_params_ == {"kmeans__n_clusters": 3}
    assert grid.transform(X).columns.tolist() == ["kmeans0", "kmeans1", "kmeans2"]
    assert pipeline.fit(X).score(X) == pytest.approx(-pipeline[-1].inertia_)


def test_reordered_columns_are_refused():
    frame = pd.DataFrame(FOUR, columns=["x", "y"])
    model = KMeans(4).fit(frame)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["y", "x"]])


@pytest.mark.parametrize("state", [None, 7, np.int64(7), np.random.RandomState(0), np.random.default_rng(0)])
def test_every_kind_of_random_state(state):
    assert KMeans(4, random_state=state).fit(FOUR).inertia_ == pytest.approx(BEST)


def test_a_whole_number_is_the_seed_of_kmeans():
    for seed in range(5):
        model = KMeans(9, search=False, random_state=seed).fit(FOUR)
        assert np.array_equal(model.labels_, kmlab.kmeans(FOUR, 9, search=False, seed=seed).labels)


@pytest.mark.parametrize(
    ("options", "runs"),
    [({}, 1), ({"n_init": 25}, 3), ({"search": False}, 10), ({"search": False, "n_init": 4}, 4)],
)
def test_callable_init_and_restarts(options, runs):
    starts = []

    def init(X, n_clusters, random_state):
        starts.append(X[random_state.permutation(len(X))[:n_clusters]])
        return starts[-1]

    model = KMeans(6, init=init, random_state=0, **options).fit(FOUR)
    assert len({start.tobytes() for start in starts}) == runs
    assert model.inertia_ <= min(kmlab.kmeans(FOUR, 6, start, search=False).sse for start in starts)


def test_an_array_start_is_searched_only_on_request():
    corners, stuck = [[0, 0], [0, 1], [1.2, 0], [1.2, 1]], [[0.6, 0], [0.6, 1]]
    assert KMeans(2, init=stuck).fit(corners).inertia_ == pytest.approx(1.44)
    assert KMeans(2, init=stuck, search=True).fit(corners).inertia_ == pytest.approx(1)


def test_a_fit_cut_short_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert KMeans(4, max_iter=1).fit(FOUR).n_iter_ == 1


def test_too_few_distinct_rows_warn():
    with pytest.warns(ConvergenceWarning, match="only 2 distinct rows"):
        model = KMeans(3).fit([[1], [1], [1], [7], [7]])
    assert model.labels_.tolist() == model.predict([[1], [1], [1], [7], [7]]).tolist() == [0, 0, 0, 1, 1]
    assert model.transform([[0]]).tolist() == [[1, 7, 7]]


def test_predict_equals_the_labels_where_float32_rounds_the_centres():
    X = (np.random.default_rng(0).normal(size=(2000, 2)) * 5 + 4e6).astype(np.float32)
    model = pickle.loads(pickle.dumps(KMeans(7, random_state=0).fit(X)))
    assert np.array_equal(model.predict(X), model.labels_)


def test_centres_that_the_user_reorders_are_used():
    model = KMeans(4).fit(FOUR)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert np.array_equal(model.predict(FOUR), 3 - model.labels_)


def test_sparse_input():
    assert np.array_equal(KMeans(4).fit_predict(sparse.coo_array(FOUR)), KMeans(4).fit_predict(FOUR))
    with pytest.raises(ValueError, match="TruncatedSVD"):
        KMeans().fit(sparse.eye_array(100_000))


def test_weights_reach_every_method():
    X, weights = [[0], [4], [1000]], [5, 5, 0]
    assert KMeans(2).fit_transform(X, None, weights)[0].tolist() == [0, 4]
    assert KMeans(2).fit_predict(X, None, weights).tolist() == [0, 1, 1]
    assert KMeans(4).fit(FOUR, sample_weight=2).inertia_ == pytest.approx(2 * BEST)


def test_verbose(capsys):
    KMeans(4, verbose=1).fit(FOUR)
    assert "SSE 169.338" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"n_clusters": 91},
        {"n_init": 0},
        {"tol": -1},
        {"algorithm": "x"},
        {"init": "x"},
        {"search": "no"},
    ],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KMeans(**options).fit(FOUR)
