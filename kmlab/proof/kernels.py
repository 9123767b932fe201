"""The loops of the search for prices. Rows come as `columns`, sorted by the first.

A row pays a centre max(0, price - squared distance), with the corner rounded off over the row's `width`.
Its `part`, from 0 to 1, is the slope of that payment.
"""

import numpy as np

from ..engine import Array
from ..engine.compiling import index, inner, inner_sum, kernel

Arrays = tuple[Array, ...]


@kernel
def climb(discs: Arrays, steps: int, centers: Array, gains: Array) -> int:
    """Mean shift: move each centre to the mean of the rows that it collects from. Returns the work."""
    columns, weights, prices, widths, edges = discs
    room, work = np.empty(len(prices)), 0
    for c in range(len(centers)):
        center, gains[c] = centers[c], 0.0
        for step in range(steps + 1):
            first, last = _distances(columns, edges, center, room)
            near, parts = slice(first, last), room[first:last]
            gain, mass = _collect(weights[near], prices[near], widths[near], parts)
            work += 100 + (last - first) * (len(center) + 3) // 3
            arrived, gains[c] = gain <= gains[c] * (1 + 1e-7), gain
            if arrived or step == steps:
                break
            for j in range(len(center)):
                center[j] = _dot(parts, columns[j][near]) / mass
    return work


@kernel
def pair_up(columns: Array, reach: Array, edges: Array, centers: Array, pairs: Arrays) -> None:
    """List the rows within reach of each centre, with their squared distances, as far as there is space."""
    ends, rows, apart = pairs
    room, at = np.empty(len(reach)), 0
    for c in range(len(centers)):
        first, last = _distances(columns, edges, centers[c], room)
        for i in range(index(first), index(last)):
            place = index(min(at, len(rows) - 1))
            rows[place], apart[place] = i, room[i]
            at += room[i] < reach[i]
        ends[c + 1] = at


@kernel
def shortfall(pool: Arrays, rules: tuple[float, ...], shares: Array, moves: Array, slope: Array) -> float:
    """Minus the smoothed bound once the prices have made `moves`, in widths. Fills `shares` and `slope`.

    In place of k times the top gain, k is shared out among the centres. A centre's share is what it was
    `before`, plus `pull` times its gain, less a level that is the same for all.
    """
    masses, ends, rows, parts, before = pool
    k, pull, stay = rules
    value = 0.0
    for i in range(len(moves)):
        value += masses[i] * moves[i] * (stay * moves[i] / 2 - 1)
        slope[i] = stay * moves[i] - 1
    for c in range(len(shares)):
        pairs = slice(ends[c], ends[c + 1])
        shares[c] = before[c] + pull * _gain(moves, masses, rows[pairs], parts[pairs])
    level = _level(shares, k)
    for c in range(len(shares)):
        raised, shares[c] = shares[c], max(0.0, shares[c] - level)
        value += (shares[c] * (raised - shares[c] / 2) - before[c] ** 2 / 2) / pull
        if shares[c]:
            for pair in range(index(ends[c]), index(ends[c + 1])):
                slope[rows[pair]] += shares[c] * _clip(parts[pair] + moves[rows[pair]])
    return value


@inner
def _clip(part: float) -> float:
    return min(max(part, 0.0), 1.0)


@inner_sum
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def _distances(columns: Array, edges: Array, center: Array, out: Array) -> tuple[int, int]:
    """Squared distances, for the run of rows whose discs can reach the centre along the first axis."""
    first, last = _place(edges[0], center[0]), _place(edges[1], center[0])
    near = out[first:last]
    for j in range(len(center)):
        column, at = columns[j][first:last], center[j]
        for i in range(len(near)):
            near[i] = (near[i] if j else 0.0) + (column[i] - at) ** 2
    return first, last


@inner
def _place(rising: Array, value: float) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < value else (low, middle)
    return low


@inner_sum
def _collect(weights: Array, prices: Array, widths: Array, apart: Array) -> tuple[float, float]:
    """The gain, and the mass that pays it. Each row's part of that mass replaces its distance."""
    gain = mass = 0.0
    for i in range(len(apart)):
        surplus = prices[i] - apart[i]
        part = _clip(0.5 + surplus / widths[i])
        apart[i] = weights[i] * part
        gain += apart[i] * (surplus + widths[i] * (1 - part) / 2)
        mass += apart[i]
    return gain, mass


@inner_sum
def _gain(moves: Array, masses: Array, rows: Array, parts: Array) -> float:
    gain = 0.0
    for pair in range(len(rows)):
        raw = parts[pair] + moves[rows[pair]]
        gain += masses[rows[pair]] * _clip(raw) * (raw - _clip(raw) / 2)
    return gain


@inner
def _level(values: Array, k: float) -> float:
    """The level above which the values stand out by k in all."""
    level, before = -np.inf, len(values) + 1
    while True:
        total, above = 0.0, 0
        for value in values:
            if value > level:
                total, above = total + value, above + 1
        if not 0 < above < before:
            return level
        level, before = (total - k) / above, above
