"""Hartigan's single-point moves, and relocations that are polished by them.

Moving a point x of weight w out of a cluster of mass M saves  w M/(M - w) |x - c|^2,  and moving it into
one costs  w M/(M + w) |x - c|^2,  because the means move too. Lloyd's rule ignores both factors, so it
stops at partitions that these moves still improve. Tiles in float32 propose moves; float64 decides.
"""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiling import index, inner, kernel
from ..simd.lanes import LANES, full, if_less, less_bits, load, lowest_bit, store
from ..simd.tiles import new_tile
from .distances import FAR, every, lane_norms, measure, squared_distance
from .spread import Tiled
from .sums import COUNT, MASS

LABEL, LEAVE, TARGET, JOIN = range(4)
CHANGED = -3
# Work, counted in columns of a tile's distance:
GLANCE = 4  # what seeing whether a centre matters adds to its distance
APPRAISAL = 8  # and what pricing a move to it adds
EXACT = 50  # a column in float64 costs this much more
EXACT_COLUMNS = 20  # and a lone distance this many columns more

BLUR = 1e-8  # of a point's squared length: distances too fine for float32 to judge
NEARLY = 1.0001  # float32 proposes a move that nearly pays
SURELY = 1 - 1e-9  # float64 makes one that surely does


class State(NamedTuple):
    rows: Array  # (4, m padded), float32: LABEL, what LEAVE saves, the best TARGET, what JOIN costs there
    clusters: Array  # (k, d + 3): the centre, whether it has CHANGED, its MASS and its COUNT of rows
    rough: Array  # (k, d), float32: the centres again


def new_state(data: Tiled, k: int) -> State:
    d = data.X.shape[1]
    return State(
        np.zeros((4, len(data.rough_weights)), np.float32), np.ones((k, d + 3)), np.empty((k, d), np.float32)
    )


@inner
def _shift(X: Array, i: int, weight: float, state: State, j: int) -> None:
    """Add row i to cluster j or, with a negative weight, take it out."""
    _, clusters, rough = state
    # Rounding can take a heavy row's fellows with it.
    clusters[j, MASS] = max(0.0, clusters[j, MASS] + weight)
    clusters[j, COUNT] += 1 if weight > 0 else -1
    clusters[j, CHANGED] = 1
    share = weight / clusters[j, MASS] if clusters[j, MASS] > 0 else 0.0
    for t in range(X.shape[1]):
        rough[j, t] = clusters[j, t] = clusters[j, t] + share * (X[i, t] - clusters[j, t])


@inner
def _effect(X: Array, i: int, weight: float, clusters: Array, j: int) -> float:
    """What `_shift` would add to the SSE."""
    mass = clusters[j, MASS]
    if weight < 0 and (clusters[j, COUNT] == 1 or mass + weight <= 0):
        return 0.0
    return weight * mass / (mass + weight) * squared_distance(X, i, clusters, j, 1.0)


@inner
def _move(X: Array, i: int, weight: float, state: State, target: int) -> None:
    _shift(X, i, -weight, state, np.uint32(state.rows[LABEL, i]))
    _shift(X, i, weight, state, target)
    state.rows[LABEL, i] = target


@inner
def _disturbed(
    weight: Array, label: Array, leave: Array, distances: Array, clusters: Array, changed: Array, count: int
) -> bool:
    """Whether a cluster that has changed holds, or could now win, a point of the tile."""
    bits = 0
    for c in range(count):
        j, mass = changed[c], clusters[changed[c], MASS]
        bits |= less_bits((label - j) * (label - j), 0.5)
        bits |= less_bits(load(distances, j) * mass, leave * (weight + mass))
    return bits != 0


@inner
def _appraise(weight: Array, label: Array, distances: Array, clusters: Array) -> tuple[Array, Array, Array]:
    """For each point of a tile and each unit of its weight: LEAVE, TARGET and JOIN."""
    own, own_mass, target, join = full(0), full(1), full(0), full(FAR)
    for j in range(len(clusters)):
        distance, mass, other = load(distances, j), clusters[j, MASS], (label - j) * (label - j)
        own, own_mass = if_less(other, 0.5, distance, own), if_less(other, 0.5, mass, own_mass)
        cost = if_less(other, 0.5, FAR, distance * mass / (weight + mass))
        target, join = if_less(cost, join, j, target), if_less(cost, join, cost, join)
    return if_less(weight, own_mass, own * own_mass / (own_mass - weight), own), target, join


@kernel
def settle(
    data: Tiled, state: State, deficit: float, hope: float, budget: float
) -> tuple[float, float, bool]:
    """Move single points while that lowers the SSE. Returns the deficit left, the work, and whether it ended.

    It gives up at the budget, or when `hope` more sweeps like the last would not make up the deficit.
    """
    X, weights, tiles, rough_weights = data
    (m, d), (rows, clusters, rough), k = X.shape, state, len(state.rough)
    labels, leaves, targets, joins = rows[LABEL], rows[LEAVE], rows[TARGET], rows[JOIN]
    distances, changed, which, work = new_tile(k), every(k), every(k), 0.0
    while work < budget:
        count, saved = 0, 0.0
        for j in range(k):
            changed[count] = j
            count += clusters[j, CHANGED] > 0
            clusters[j, CHANGED] = 0
        if not count:
            return deficit, work, True
        for tile in range(-(-m // LANES)):
            weight, label = load(rough_weights, tile), load(labels, tile)
            blur = lane_norms(tiles, tile * d, d) * BLUR
            if 2 * count < k:
                work += LANES * (count + 2) * (d + GLANCE)
                measure(tiles, tile * d, rough, changed, count, distances)
                if not _disturbed(
                    weight, label, load(leaves, tile) + blur, distances, clusters, changed, count
                ):
                    continue
            work += LANES * (k + 2) * (d + APPRAISAL)
            measure(tiles, tile * d, rough, which, k, distances)
            leave, target, join = _appraise(weight, label, distances, clusters)
            store(leaves, tile, leave)
            store(targets, tile, target)
            store(joins, tile, join)
            blurred = less_bits(join, blur)
            bits = (blurred | less_bits(join, leave * NEARLY)) & less_bits(0, weight)
            while bits:
                lane, bits = lowest_bit(bits), bits & (bits - 1)
                i = index(tile * LANES + lane)
                own, best, cost = np.uint32(labels[i]), np.uint32(0), np.inf
                saving = -_effect(X, i, -weights[i], clusters, own)
                for c in range(k if blurred >> lane & 1 else 1):
                    candidate = np.uint32(c if blurred >> lane & 1 else targets[i])
                    offer = _effect(X, i, weights[i], clusters, candidate)
                    work += EXACT * (d + EXACT_COLUMNS)
                    if candidate != own and offer < cost:
                        best, cost = candidate, offer
                leaves[i], targets[i], joins[i] = saving / weights[i], best, cost / weights[i]
                if cost < saving * SURELY:
                    _move(X, i, weights[i], state, best)
                    saved += saving - cost
        deficit -= saved
        if deficit > hope * saved:
            break
    return deficit, work, False


@inner
def _copy(source: Array, target: Array) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@kernel
def relocate(
    data: Tiled,
    state: State,
    trial: State,
    movers: Array,
    places: Array,
    margin: float,
    hope: float,
    budget: float,
) -> tuple[int, float, bool]:
    """Try centre movers[i] at row places[i] in `trial`, for each i, until the SSE falls by `margin`.

    Returns the number of tries, the work, and whether the last try succeeded.
    """
    X, weights, work = data.X, data.weights, 0.0
    for attempt in range(len(movers)):
        mover, place = np.uint32(movers[attempt]), index(places[attempt])
        _copy(state.rows, trial.rows)
        _copy(state.clusters, trial.clusters)
        _copy(state.rough, trial.rough)
        deficit, left = margin, int(state.clusters[mover, COUNT])
        work += EXACT_COLUMNS * len(X) + left * EXACT * (X.shape[1] + EXACT_COLUMNS)
        for i in range(index(0), index(len(X))):
            if trial.rows[LABEL, i] == mover:
                target = np.uint32(trial.rows[TARGET, i])
                deficit += _effect(X, i, -weights[i], trial.clusters, mover)
                deficit += _effect(X, i, weights[i], trial.clusters, target)
                _move(X, i, weights[i], trial, target)
        own = np.uint32(trial.rows[LABEL, place])
        if trial.clusters[own, COUNT] > 1:
            trial.clusters[mover, MASS] = 0
            deficit += _effect(X, place, -weights[place], trial.clusters, own)
            _move(X, place, weights[place], trial, mover)
            deficit, spent, _ = settle(data, trial, deficit, hope, budget)
            work += spent
            if deficit < 0:
                return attempt + 1, work, True
        if work > budget:
            return attempt + 1, work, False
    return len(movers), work, False


@kernel
def rebuild(data: Tiled, state: State) -> Array:
    """Work the clusters out afresh from the labels. Returns each row's share of the SSE."""
    X, weights, (rows, clusters, rough) = data.X, data.weights, state
    (m, d), errors = X.shape, np.empty(len(X))
    for j in range(len(clusters)):
        for t in range(d):
            clusters[j, t] = 0
        clusters[j, MASS] = clusters[j, COUNT] = 0
    for i in range(m):
        own = np.uint32(rows[LABEL, i])
        clusters[own, MASS] += weights[i]
        clusters[own, COUNT] += 1
        for t in range(d):
            clusters[own, t] += weights[i] * X[i, t]
    for j in range(len(clusters)):
        for t in range(d):
            rough[j, t] = clusters[j, t] = clusters[j, t] / clusters[j, MASS]
    for i in range(m):
        errors[i] = weights[i] * squared_distance(X, i, clusters, np.uint32(rows[LABEL, i]), 1.0)
    return errors
