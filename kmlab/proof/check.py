"""The check: a ceiling on what any centre can collect at given prices.

A centre that collects the most stands at the mean of the rows that it collects from. If that mean is in
the box from `low` to `high`, those rows' (x - low) . (high - x) add up to at least minus their SSE, so

    the centre collects at most the sum over all rows of  weight * max(0, price + (x - low) . (high - x)).

That is the box's ceiling. Boxes are halved until each ceiling is low enough.
"""

import heapq
from functools import partial
from itertools import count

import numpy as np

from ..engine import Array
from ..engine.compiling import inner, kernel
from ..engine.threads import map_threads
from .budget import Budget

Priced = tuple[Array, Array, Array]  # the rows as d columns, their weights, and their prices

LOW, HIGH = 0, 1
PAD = 2.0**-40  # 8,000 roundings; a row's term takes fewer, each of at most its price plus the diagonal^2
ZOOM = 1e-10  # the diagonal^2 may shrink this far before the terms are made afresh, with a smaller pad
BATCH, STACK = 32, 64  # boxes opened between two looks for Ctrl-C; the most parts that each leaves open
SPELL = 500  # work on one box, for each row: enough to repay the look at all rows with which it starts


def ceiling(rows: Priced, enough: float, slack: float, work: float, budget: Budget) -> tuple[float, Array]:
    """A number, `enough` or more, that no centre's gain exceeds; and the places that forced it higher.

    It is as low as can be to within `slack`, or a tenth of its rise, unless that takes more than `work`.
    """
    columns, weights, _ = rows
    asked, serial, peaks, stop = enough, count(), [], budget.left - work
    heap = [(-np.inf, next(serial), np.array([columns.min(axis=1), columns.max(axis=1)]))]
    while heap and -heap[0][0] > enough and budget.left > stop:
        highest = [heapq.heappop(heap)[2] for _ in range(min(BATCH, len(heap)))]
        spells = map_threads(partial(_halve, rows, enough, max(slack, (enough - asked) / 10)), highest)
        peaks += [peak for _, _, raised, peak, _ in spells if raised > enough]
        for boxes, tops, raised, _, cost in spells:
            budget.spend(cost)
            enough = max(enough, raised)
            for top, box in zip(tops.tolist(), boxes.copy(), strict=True):
                heapq.heappush(heap, (-top, next(serial), box))
    most = max(enough, -heap[0][0]) if heap else enough  # if the work ran out, an open box decides
    return most * (1 + len(weights) * PAD), np.reshape(peaks, (-1, len(columns)))


@kernel
def _halve(rows: Priced, enough: float, slack: float, box: Array) -> tuple[Array, Array, float, Array, int]:
    """Halve the box depth first, for a while.

    Returns the parts left open and their ceilings; `enough` and the last place that raised it; and the work.
    """
    columns, weights, prices = rows
    d, n = columns.shape
    X, w, peak = np.empty((d, n)), np.empty(n), np.empty((2, d))
    boxes, tops, terms = np.empty((STACK, 2, d)), np.empty(STACK), np.empty((STACK, n))
    _copy(box, boxes[0])
    diagonal = _widest(box)[1]
    m = 0
    for i in range(n):  # keep the rows that a centre in the box could collect from
        term, apart = prices[i] + PAD * (abs(prices[i]) + diagonal), 0.0
        reach = term
        for j in range(d):
            X[j, m] = columns[j, i]
            above, below = X[j, m] - box[LOW, j], box[HIGH, j] - X[j, m]
            term += above * below
            apart += min(above, below, 0.0) ** 2
        terms[0, m], w[m] = term, weights[i]
        m += apart < reach
    w, at, work = w[:m], 0, 20_000 + 2 * n * d
    finest = 2 * slack / w.sum()  # a box with this diagonal^2 has a ceiling within slack / 2 of its gain
    tops[0] = _halves(w, terms[0], X[0], 0.0, 0.0, 0.0)[0]
    while 0 <= at < STACK - 1 and work < SPELL * (n + 1000):
        j, size = _widest(boxes[at])
        if size < ZOOM * diagonal:
            break
        if size <= finest:
            if tops[at] > enough:
                enough = tops[at] + slack / 2  # the room spares many tiny boxes around this peak
                _copy(boxes[at], peak)
            at -= 1
            continue
        low, high = boxes[at, LOW, j], boxes[at, HIGH, j]
        middle = (low + high) / 2
        lower, upper = _halves(w, terms[at], X[j], low, middle, high)
        worse, better = (lower, HIGH, low, high - middle), (upper, LOW, high, low - middle)
        if worse[0] > better[0]:
            worse, better = better, worse
        parent = at
        at += (worse[0] > enough) + (better[0] > enough) - 1
        for child in range(at, parent - 1, -1):  # the parent is overwritten last
            tops[child], face, opposite, move = better if child == at else worse
            _copy(boxes[parent], boxes[child])
            boxes[child, face, j] = middle
            _update(terms[child], m, terms[parent], X[j], opposite, move)
        work += 50 + m // 2
    return boxes[: at + 1], tops[: at + 1], enough, peak[LOW], work


@inner
def _copy(box: Array, to: Array) -> None:
    for j in range(box.shape[1]):
        to[LOW, j], to[HIGH, j] = box[LOW, j], box[HIGH, j]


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
def _halves(w: Array, terms: Array, x: Array, low: float, middle: float, high: float) -> tuple[float, float]:
    """The ceilings of the box's lower and upper half."""
    lower = upper = 0.0
    for i in range(len(w)):
        lower += w[i] * max(_moved(terms[i], x[i], low, high - middle), 0.0)
        upper += w[i] * max(_moved(terms[i], x[i], high, low - middle), 0.0)
    return lower, upper


@inner
def _update(out: Array, m: int, terms: Array, x: Array, opposite: float, move: float) -> None:
    for i in range(m):
        out[i] = _moved(terms[i], x[i], opposite, move)
