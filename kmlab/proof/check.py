"""The check: a ceiling on what any centre can collect at given prices.

A centre that collects the most stands at the mean of the rows that it collects from. If that mean is in
the box from `low` to `high`, those rows' (x - low) . (high - x) add up to at least minus their SSE, so

    the centre collects at most the sum over all rows of  weight * max(0, price + (x - low) . (high - x)).

That is the box's ceiling. Boxes are halved until each ceiling is low enough.
"""

import heapq
from itertools import count

import numpy as np

from ..engine import Array
from ..engine.compiling import inner, kernel
from ..engine.threads import share
from .budget import Budget

LOW, HIGH = 0, 1
PAD = 2.0**-40  # 8,000 roundings; a row's term takes fewer, each of at most its price plus the diagonal^2
ZOOM = 1e-10  # the diagonal^2 may shrink this far before the terms are made afresh, with a smaller pad
BATCH, STACK = 32, 64  # boxes opened between two looks for Ctrl-C; the most parts that each leaves open


def ceiling(
    columns: Array, weights: Array, prices: Array, enough: float, slack: float, work: float, budget: Budget
) -> tuple[float, Array]:
    """A number, `enough` or more, that no centre's gain exceeds; and the places that forced it higher.

    It is within `slack` of the least such number, unless that takes more than `work`.
    """
    d, n = columns.shape
    finest = slack / weights.sum()  # the ceiling of a box with this diagonal^2 is near enough to its gain
    serial, peaks, stop = count(), [], budget.left - work
    heap = [(-np.inf, next(serial), np.array([columns.min(axis=1), columns.max(axis=1)]))]
    while heap and -heap[0][0] > enough and budget.left > stop:
        boxes = np.array([heapq.heappop(heap)[2] for _ in range(min(BATCH, len(heap)))])
        parts, tops = _open(columns, weights, prices, boxes, enough, finest, budget)
        final = np.square(parts[:, HIGH] - parts[:, LOW]).sum(axis=1) <= finest
        enough = tops[final].max(initial=enough)
        peaks.extend(parts[final, LOW])
        for top, part in zip(tops[~final].tolist(), parts[~final], strict=True):
            heapq.heappush(heap, (-top, next(serial), part))
    highest = max(enough, -heap[0][0]) if heap else enough
    return highest * (1 + n * PAD), np.reshape(peaks, (-1, d))


def _open(
    columns: Array, weights: Array, prices: Array, boxes: Array, enough: float, finest: float, budget: Budget
) -> tuple[Array, Array]:
    """The parts of the boxes that are still too high after a spell of halving, and their ceilings."""
    (d, n), size = columns.shape, len(boxes)
    parts, tops = np.empty((size, STACK, 2, d)), np.full((size, STACK), -np.inf)
    parts[:, 0] = boxes
    spell = 500.0 * (n + 1000)  # long enough to repay the look at all rows with which it starts

    def halve(first: int, last: int) -> float:
        room = np.empty((STACK, n)), np.empty((d, n)), np.empty(n)
        spells = zip(parts[first:last], tops[first:last], strict=True)
        return sum(_halve(columns, weights, prices, enough, finest, spell, *box, *room) for box in spells)

    budget.spend(sum(share(halve, size, 10 * size * spell)))
    return parts[tops > enough], tops[tops > enough]


@kernel
def _halve(
    columns: Array,
    weights: Array,
    prices: Array,
    enough: float,
    finest: float,
    spell: float,
    boxes: Array,
    tops: Array,
    terms: Array,
    X: Array,
    w: Array,
) -> int:
    """Halve boxes[0] depth first. `boxes`, their ceilings and their rows' terms are one stack."""
    d, n = columns.shape
    diagonal = _widest(boxes[0])[1]
    finest = max(finest, ZOOM * diagonal)
    m = 0
    for i in range(n):  # keep the rows that a centre in the box could collect from
        term, apart = prices[i] + PAD * (abs(prices[i]) + diagonal), 0.0
        reach = term
        for j in range(d):
            X[j, m] = columns[j, i]
            above, below = X[j, m] - boxes[0, LOW, j], boxes[0, HIGH, j] - X[j, m]
            term += above * below
            apart += min(above, below, 0.0) ** 2
        terms[0, m], w[m] = term, weights[i]
        m += apart < reach
    at, work = 0, 5000 + 2 * n * d
    tops[0] = _halves(w, m, terms[0], X[0], 0.0, 0.0, 0.0)[0]
    while 0 <= at < STACK - 1 and work < spell:
        j, diagonal = _widest(boxes[at])
        if diagonal <= finest:
            break
        low, high = boxes[at, LOW, j], boxes[at, HIGH, j]
        middle = (low + high) / 2
        lower, upper = _halves(w, m, terms[at], X[j], low, middle, high)
        worse, better = (lower, HIGH, low, high - middle), (upper, LOW, high, low - middle)
        if worse[0] > better[0]:
            worse, better = better, worse
        parent, tops[at] = at, -np.inf
        at += (worse[0] > enough) + (better[0] > enough) - 1
        for child in range(at, parent - 1, -1):  # the parent is overwritten last
            tops[child], face, opposite, move = better if child == at else worse
            for axis in range(d):
                boxes[child, LOW, axis] = boxes[parent, LOW, axis]
                boxes[child, HIGH, axis] = boxes[parent, HIGH, axis]
            boxes[child, face, j] = middle
            _update(terms[child], m, terms[parent], X[j], opposite, move)
        work += 50 + m // 2
    return work


@inner
def _widest(box: Array) -> tuple[int, float]:
    """The axis along which the box is widest, and its diagonal^2."""
    widest, most, diagonal = 0, 0.0, 0.0
    for j in range(box.shape[1]):
        width = box[HIGH, j] - box[LOW, j]
        diagonal += width * width
        if width > most:
            widest, most = j, width
    return widest, diagonal


@inner(fastmath={"contract"})  # not regrouped, which could cancel digits
def _moved(term: float, x: float, opposite: float, move: float) -> float:
    """A row's term once a face of the box has moved."""
    return term - (x - opposite) * move


@inner(fastmath={"contract", "reassoc"})
def _halves(
    w: Array, m: int, terms: Array, x: Array, low: float, middle: float, high: float
) -> tuple[float, float]:
    """The ceilings of the box's lower and upper half."""
    lower = upper = 0.0
    for i in range(m):
        lower += w[i] * max(_moved(terms[i], x[i], low, high - middle), 0.0)
        upper += w[i] * max(_moved(terms[i], x[i], high, low - middle), 0.0)
    return lower, upper


@inner
def _update(out: Array, m: int, terms: Array, x: Array, opposite: float, move: float) -> None:
    for i in range(m):
        out[i] = _moved(terms[i], x[i], opposite, move)
