"""The search: Lloyd's loop, and the ways of getting past the fixed point where it stops."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from ..engine import Array
from ..engine.partition import Partition
from ..engine.sample import distinct_rows, is_small
from ..lloyd import Pass, lloyd
from . import budget
from .climb import Climb
from .summary import summary

Rng = np.random.Generator


def search(partition: Partition, start: Array, rng: Rng) -> Iterator[Pass]:
    """Yield each of Lloyd's passes, and a pass over all rows for each improvement that the search keeps."""
    if partition.k == 1:
        return lloyd(partition, start)
    return (_on_rows if is_small(partition.points, partition.k) else _on_summary)(partition, start, rng)


def _on_rows(partition: Partition, start: Array, rng: Rng) -> Iterator[Pass]:
    """For small data: descend, climb on the rows themselves, then climb again from other starts."""
    passes, k = 0, partition.k
    for step in lloyd(partition, start):
        passes += 1
        yield step
    rows, weights = distinct_rows(partition.points)
    climb = Climb.of(partition.points.take(rows, weights), partition.labels[rows], k)
    work = budget.for_rows(climb.sweep, k, passes)
    if climb.polish():
        yield (step := _adopt(partition, climb.centers, step.centers, "hartigan"))
    for jumped in climb.relocations(budget.patience(k), work * budget.first_share(k), rng):
        yield (step := _adopt(partition, climb.centers, jumped))
    for rival in _restarts(climb, work, rng):
        if rival.cost < climb.cost:
            climb = rival
            yield (step := _adopt(partition, climb.centers, climb.centers))
    if step.moved:
        yield from lloyd(partition, step.centers)


def _on_summary(partition: Partition, start: Array, rng: Rng) -> Iterator[Pass]:
    """For large data: climb on a summary, roll downhill on all rows and, if that takes long, try afresh."""
    for passes, step in enumerate(lloyd(partition, start), 1):
        yield step
        if passes >= budget.SCOUTING_PASSES and partition.masses.all():
            break
    best, lowest, k = step.centers, float(partition.cost(step.centers)), partition.k
    climb = Climb.of(*summary(partition, best, rng), k)
    climb.polish()
    deque(climb.relocations(budget.patience(k), budget.for_summary(partition.full_pass, k), rng), 0)
    strides = 0
    for start in [climb.centers, *climb.sample.spread(k, budget.rivals(k, best.shape[1]), rng)]:
        for step, cost in _roll(partition, start, lowest):
            strides += 1
            if cost < lowest * (1 - budget.LEAST_GAIN):
                best, lowest = step.centers, cost
                yield step
        if strides < budget.LONG_ROLL:
            break
    yield from lloyd(partition, best)


def _restarts(first: Climb, allowed: float, rng: Rng) -> Iterator[Climb]:
    """Short climbs from fresh starts, for optima that no one relocation reaches. Yields new endings."""
    work, costs, confirmed = first.work, [first.cost], 0
    patience = int(budget.patience(first.k) * budget.RESTART_PATIENCE)
    for _ in range(budget.RESTARTS):
        if work >= allowed or confirmed > len(costs):  # more endings call for more proof
            return
        climb = first.afresh(rng)
        climb.polish()
        deque(climb.relocations(patience, min(allowed - work, allowed * budget.RESTART_SHARE), rng), 0)
        work += climb.work
        if math.isclose(climb.cost, min(costs)):
            confirmed += 1
        elif not any(math.isclose(climb.cost, cost) for cost in costs):
            confirmed = 0 if climb.cost < min(costs) else confirmed
            costs.append(climb.cost)
            yield climb


def _roll(partition: Partition, centers: Array, to_beat: float) -> Iterator[tuple[Pass, float]]:
    """Lloyd's passes with momentum, until they stall or cannot catch up. Yields each stride and its cost."""
    step = _adopt(partition, centers, centers)
    cost, speed = float(partition.cost(step.centers)), np.zeros_like(centers)
    for _ in range(budget.MOST_STRIDES):
        start = step.centers
        for _ in range(budget.STRIDE):
            if not step.moved:
                break
            previous, ahead = step.centers, step.centers + budget.MOMENTUM * speed
            step = _adopt(partition, ahead, start)
            speed = step.centers - previous
            if np.vdot(speed, step.centers - ahead) < 0:  # they overshot, and the rows pulled them back
                speed *= 0
        before, cost = cost, float(partition.cost(step.centers))
        yield step, cost
        if not step.moved or before - cost <= max(budget.STALL * cost, (cost - to_beat) / budget.CATCH_UP):
            return


def _adopt(partition: Partition, centers: Array, start: Array, kind: str = "relocate") -> Pass:
    """Bring all rows to centres that the search has found."""
    return next(lloyd(partition, centers))._replace(start=start, kind=kind)
