"""Each stage of the search earns its place: with it switched off, the result or the work is worse."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

from kmlab import kmeans
from kmlab.engine.partition import Partition
from kmlab.search import budget


def mean_sse(X, k, seeds):
    return np.mean([kmeans(X, k, seed=seed).sse for seed in range(seeds)])


def uniform(n, d):
    return np.random.default_rng(0).random((n, d))


def test_hartigans_moves_take_a_row_that_lloyd_leaves(monkeypatch):
    monkeypatch.setattr(budget, "PATIENCE", 0)
    monkeypatch.setattr(budget, "RESTARTS", 0)
    X, start = [0, 4, 7], [2, 7]  # 4 is nearer to 2 than to 7, until the means follow it
    assert kmeans(X, 2, start, search=False).sse == 8
    assert kmeans(X, 2, start).sse == 4.5


def test_a_relocation_carries_a_centre_across_empty_ground(monkeypatch):
    monkeypatch.setattr(budget, "RESTARTS", 0)
    X, start = [0, 1, 100, 101, 200, 201], [0, 1, 150]
    assert kmeans(X, 3, start, search=False).sse > 10_000
    assert kmeans(X, 3, start).sse == 1.5


def test_restarts_reach_optima_that_relocations_miss(monkeypatch):
    def misses():
        return sum(kmeans(load_iris().data, 10, seed=seed).sse > 25.8341 for seed in range(100))

    with_restarts = misses()
    monkeypatch.setattr(budget, "RESTARTS", 0)
    assert with_restarts < misses() / 2


def test_the_cells_second_pass_keeps_small_groups_apart_from_large_ones(monkeypatch):
    rng, shares = np.random.default_rng(0), np.geomspace(1, 20, 100)
    X = rng.normal(0, 2.7, (100, 10))[rng.choice(100, 50_000, p=shares / shares.sum())]
    X += rng.normal(size=X.shape)
    two_passes = mean_sse(X, 100, 5)
    monkeypatch.setattr(budget, "FLAT_D", np.inf)
    assert two_passes < mean_sse(X, 100, 5) * (1 - 1e-4)


def test_momentum_ends_lower_in_fewer_passes(monkeypatch):
    X, passes, assign = uniform(20_000, 32), [], Partition.assign
    monkeypatch.setattr(Partition, "assign", lambda self, centers: passes.append(1) or assign(self, centers))
    rolled, rolled_passes = mean_sse(X, 32, 3), len(passes)
    monkeypatch.setattr(budget, "MOMENTUM", 0)
    assert rolled < mean_sse(X, 32, 3) * (1 - 5e-4)
    assert rolled_passes < len(passes) - rolled_passes


def test_rivals_find_lower_optima_where_there_are_no_groups(monkeypatch):
    X = uniform(20_000, 8)
    with_rivals = mean_sse(X, 16, 12)
    monkeypatch.setattr(budget, "RIVALS", 0)
    assert with_rivals < mean_sse(X, 16, 12) * (1 - 2e-4)


def test_with_no_groups_the_default_is_near_the_best_of_ten():
    X = uniform(12_000, 12)
    assert mean_sse(X, 12, 5) < KMeans(12, n_init=10, random_state=0).fit(X).inertia_ * 1.001
