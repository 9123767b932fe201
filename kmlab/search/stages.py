"""The search: Lloyd's loop, and the ways of getting past the fixed point where it stops.

Effort is bounded by counting work, never by the clock, so a seed always gives the same result.
"""

import math
from collections import deque
from collections.abc import Generator, Iterator
from itertools import cycle, islice

import numpy as np

from ..engine import Array
from ..engine.partition import Partition, nearest
from ..engine.sample import border, distinct_rows, is_small, summary
from ..lloyd import Pass, lloyd
from .climb import Climb

Rng = np.random.Generator

PATIENCE = 30  # failed tries in a row, for each centre up to ten, that end a climb
RESTARTS = 20
LONG_DESCENT = 2  # in full passes' worth of work
JOLTS = 1.0, 0.5, 1.5, 0.25  # in units of the clusters' spread
MOMENTUM = 0.9
BORDER_ROUNDS = 3


def search(partition: Partition, start: Array, rng: Rng) -> Iterator[Pass]:
    """Yield each of Lloyd's passes, and a pass over all rows for each improvement that the search keeps."""
    if partition.k == 1:
        return lloyd(partition, start)
    return (_on_rows if is_small(partition.points, partition.k) else _on_summary)(partition, start, rng)


def _on_rows(partition: Partition, start: Array, rng: Rng) -> Iterator[Pass]:
    """For small data: descend, climb on the rows themselves, then climb again from other starts."""
    passes = 0
    for step in lloyd(partition, start):
        passes += 1
        yield step
    points, k = partition.points, partition.k
    rows, weights = distinct_rows(points)
    climb = Climb.of(points, points.X[rows], weights, partition.labels[rows], k)
    budget = _budget(climb, descent=passes / 2)
    if climb.polish():
        yield (step := _adopt(partition, climb.centers, step.centers, "hartigan"))
    for jumped in climb.relocations(_patience(k), budget * _first_share(k), rng):
        yield (step := _adopt(partition, climb.centers, jumped))
    for rival in _restarts(climb, budget, rng):
        if rival.cost < climb.cost:
            climb = rival
            yield (step := _adopt(partition, climb.centers, climb.centers))
    if step.moved:
        yield from lloyd(partition, step.centers)


def _on_summary(partition: Partition, start: Array, rng: Rng) -> Iterator[Pass]:
    """For large data: climb on a summary, then finish on all rows."""
    points, k = partition.points, partition.k
    step = yield from _follow(islice(lloyd(partition, start), 2))
    cells = summary(partition, step.centers, rng)
    if len(cells.X) <= k:  # so few different rows that each will get a centre of its own
        yield from lloyd(partition, step.centers)
        return
    coarse = Partition(cells, k)
    next(lloyd(coarse, step.centers))
    climb = Climb.of(cells, cells.X, cells.weights, coarse.labels, k)
    climb.polish()
    budget = _budget(climb, descent=min(30, len(points.X) / len(cells.X)))
    deque(climb.relocations(_patience(k), budget * _first_share(k), rng), 0)
    if nearest(points, climb.centers).cost(climb.centers) < partition.cost(step.centers):
        yield (step := _adopt(partition, climb.centers, climb.centers))
    work = partition.work
    step = yield from _follow(lloyd(partition, step.centers))
    descent = (partition.work - work) / partition.full_pass

    # The summary cannot tell close rivals apart, so all rows decide between them.
    rivals = [rival.centers for rival in _restarts(climb, budget, rng) if rival.cost < 1.01 * climb.cost]
    passes = _jolt_passes(descent, k)
    for centers in _challenge(partition, step.centers, rivals, passes, rng):
        yield (step := _adopt(partition, centers, centers))

    for _ in range(BORDER_ROUNDS):
        if step.moved:
            step = yield from _follow(lloyd(partition, step.centers))
        climb = Climb.of(points, *border(partition, step.centers), k)
        if not climb.polish():
            return
        yield (step := _adopt(partition, climb.centers, step.centers, "hartigan"))
    yield from lloyd(partition, step.centers)


def _restarts(first: Climb, budget: float, rng: Rng) -> Iterator[Climb]:
    """Short climbs from fresh starts, for optima that no one relocation reaches. Yields new endings."""
    work, costs, confirmed = first.work, [first.cost], 0
    for _ in range(RESTARTS):
        if work >= budget or confirmed > len(costs):  # more endings call for more proof
            return
        climb = first.afresh(rng)
        climb.polish()
        deque(climb.relocations(_patience(first.k) // 4, min(budget - work, budget / 8), rng), 0)
        work += climb.work
        if math.isclose(climb.cost, min(costs)):
            confirmed += 1
        elif not any(math.isclose(climb.cost, cost) for cost in costs):
            confirmed = 0 if climb.cost < min(costs) else confirmed
            costs.append(climb.cost)
            yield climb


def _challenge(
    partition: Partition, best: Array, rivals: list[Array], passes: int, rng: Rng
) -> Iterator[Array]:
    """Roll downhill from each rival and, for `passes`, from jolts of the best. Yields each new best."""
    if not rivals and not passes:
        return
    trial, lowest = Partition(partition.points, partition.k), partition.cost(best)
    spread = math.sqrt(lowest / partition.masses.sum() / best.shape[1]) / partition.points.scale
    strengths = cycle(JOLTS)
    while rivals or passes > 0:
        start = rivals.pop() if rivals else rng.normal(best, next(strengths) * spread)
        means, cost, done = _roll(trial, start, lowest)
        passes -= done
        if cost < lowest * (1 - 1e-6):
            best, lowest = means, cost
            yield best


def _roll(partition: Partition, centers: Array, to_beat: float) -> tuple[Array, float, int]:
    """Lloyd's passes with momentum, until they stall or cannot catch up. Gives centres, cost, passes."""
    means, cost = centers, math.inf
    for done in range(1, 201):
        previous, means = means, next(lloyd(partition, centers)).centers
        centers = means + MOMENTUM * (means - previous) if done > 2 else means
        if done % 4 == 0:
            before, cost = cost, partition.cost(means)
            if before - cost <= max(1e-6 * cost, (cost - to_beat) / 8):
                break
    return means, cost, done


def _patience(k: int) -> int:
    return PATIENCE * min(k - 1, 10)


def _first_share(k: int) -> float:
    """The first climb's share of the budget. With many centres, going on beats starting again."""
    return min(1.0, 0.25 + k / 64)


def _budget(climb: Climb, descent: float) -> float:
    """The work that all climbs may take: a floor, and more the harder Lloyd's loop found the data."""
    k, (m, d) = climb.k, climb.sample.rows.shape
    return 1.5e7 * min(k - 1, 20) + max(100, 45 * descent) * m * k * (d + 8)


def _jolt_passes(descent: float, k: int) -> int:
    """A long descent marks many near-equal optima. They differ most when k is small."""
    return int(min(60 * descent, 900, 100 + 16_000 / k)) if descent > LONG_DESCENT else 0


def _adopt(partition: Partition, centers: Array, start: Array, kind: str = "relocate") -> Pass:
    """Bring all rows to centres that the search has found."""
    return next(lloyd(partition, centers))._replace(start=start, kind=kind)


def _follow(passes: Iterator[Pass]) -> Generator[Pass, None, Pass]:
    """Yield the passes, then return the last."""
    for step in passes:
        yield step
    return step
