"""Greedy k-means++ on a sample that is already in tiles."""

import numpy as np

from .. import Array
from ..compiling import inner, kernel
from ..simd.lanes import LANES, full, if_less, load, store, total
from ..simd.tiles import fill_tile, new_tile
from .distances import FAR, every, measure


@kernel
def to_tiles(rows: Array, origin: Array) -> Array:
    (m, d), which = rows.shape, every(len(rows))
    tiles = new_tile(-(-m // LANES) * d)
    for first in range(0, m, LANES):
        fill_tile(tiles, first // LANES * d, rows, which, first, origin, 1.0)
    return tiles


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
            # Equal gains are common, and rounding must not choose between them.
            best = c if total(load(gains, c)) > 1.002 * total(load(gains, best)) else best
        chosen[j] = rows[best]
        for tile in range(count):
            store(closest, tile, load(distances, tile * tries + best))


@kernel
def keys(X: Array, origin: Array) -> Array:
    """Each row's place along a line so askew that, in practice, only equal rows tie."""
    out, slope = np.zeros(len(X)), np.empty(X.shape[1])
    for t in range(len(slope)):
        slope[t] = 2 + np.sin(t + 1.0)
    for i in range(len(X)):
        key = 0.0
        for t in range(len(slope)):
            key += (X[i, t] - origin[t]) * slope[t]
        out[i] = key
    return out
