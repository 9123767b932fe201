"""Drawing rows by their squared distance: a sample of large data, and greedy k-means++ on a sample."""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiling import inner, kernel
from ..simd.lanes import LANES, full, if_less, load, store, total
from ..simd.tiles import new_tile
from .distances import FAR, every, measure

CLEARLY_BETTER = 1.002  # equal gains are common, and rounding must not choose between them


class Tiled(NamedTuple):
    X: Array  # (m, d)
    weights: Array
    tiles: Array  # X again, in float32
    rough_weights: Array  # the weights again, padded with zeros


@inner
def _draw(weights: Array, closest: Array, cumulative: Array, u: float) -> int:
    """The row at fraction u of the running total of weights * closest, given that total after each tile."""
    target, tile = u * cumulative[-1], 0
    while tile < len(cumulative) - 2 and cumulative[tile + 1] <= target:
        tile += 1
    row, running = tile * LANES, cumulative[tile]
    for i in range(row, row + LANES):
        if weights[i] * closest[i] > 0 and running <= target:
            row, running = i, running + weights[i] * closest[i]
    return row


@kernel
def spread(
    tiles: Array, weights: Array, closest: Array, draws: Array, chosen: Array, first: int, last: int
) -> None:
    """Pick rows chosen[first:last]. For each, draw rows by squared distance and keep the one that helps most.

    `closest` holds each row's squared distance to the picks so far; `draws` is (k, tries), uniform in [0, 1).
    """
    count = len(weights) // LANES
    d, tries = len(tiles) // LANES // count, draws.shape[1]
    candidates, rows, which = np.empty((tries, d), np.float32), every(tries), every(tries)
    distances, gains, cumulative = new_tile(count * tries), new_tile(tries), np.zeros(count + 1)
    for j in range(first, last):
        for tile in range(count):
            if j == 0:
                store(closest, tile, full(1))
            cumulative[tile + 1] = cumulative[tile] + total(load(weights, tile) * load(closest, tile))
        drawn = tries if j else 1
        for c in range(drawn):
            rows[c] = row = _draw(weights, closest, cumulative, draws[j, c])
            store(gains, c, full(0))
            for t in range(d):
                candidates[c, t] = tiles[(row // LANES * d + t) * LANES + row % LANES]
        for tile in range(count):
            here, before = distances[tile * tries * LANES :], load(closest, tile) if j else full(FAR)
            measure(tiles, tile * d, candidates, which, drawn, here)
            for c in range(drawn):
                after = if_less(load(here, c), before, load(here, c), before)
                store(here, c, after)
                store(gains, c, load(gains, c) + load(weights, tile) * (before - after))
        best = 0
        for c in range(drawn):
            best = c if total(load(gains, c)) > CLEARLY_BETTER * total(load(gains, best)) else best
        chosen[j] = rows[best]
        for tile in range(count):
            store(closest, tile, load(distances, tile * tries + best))


@kernel
def pick(errors: Array, weights: Array, labels: Array, k: int, count: int, draws: Array) -> int:
    """Pick about `count` rows, half by their error and half equally from each cluster, and count them.

    `draws` are 32 random bits each. To spare memory, the first are overwritten with the rows picked, and
    the first `errors` with the weights that those stand for.
    """
    masses, error, picked = np.zeros(k), 0.0, 0
    for i in range(len(errors)):
        weight = weights[i] if len(weights) else 1.0
        masses[np.uint32(labels[i])] += weight
        error += weight * errors[i] if weight else 0.0
    per_error, per_cluster = count / 2 / error if error else 0.0, count / 2 / k / masses
    for i in range(len(errors)):
        weight, chance = weights[i] if len(weights) else 1.0, errors[i] * per_error
        chance += per_cluster[np.uint32(labels[i])]
        if draws[i] < weight * chance * 2.0**32:
            draws[picked], errors[picked], picked = i, max(weight, 1 / chance), picked + 1
    return picked
