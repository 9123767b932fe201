"""Escapes local optima: move one centre somewhere else, let the points settle, and keep what is better."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from .kernels import Array, hartigan
from .kernels.hartigan import JOIN, LABEL, LEAVE, State
from .kernels.threads import BETWEEN_INTERRUPTS
from .lloyd import Pass, lloyd
from .partition import Partition
from .sample import Sample, distinct_rows, is_small, summary

HOPE, PAT, W0, W1, CELLS = 20, 30, 1e8, 40, 64


class Climb:
    """The best partition of a sample so far, and the attempts to better it."""

    def __init__(self, sample: Sample, labels: Array, k: int) -> None:
        d = sample.rows.shape[1]
        self.sample, self.k, self.work = sample, k, 0.0
        self.data = sample.rows, sample.weights, sample.tiles, sample.rough_weights
        self.state, self.trial = (
            State(
                np.zeros((4, len(sample.rough_weights)), np.float32),
                np.ones((k, d + 3)),
                np.empty((k, d), np.float32),
            )
            for _ in range(2)
        )
        self.state.rows[LABEL, : len(labels)] = labels
        self.errors = hartigan.rebuild(*self.data[:2], self.state)

    @property
    def centers(self) -> Array:
        points = self.sample.points
        return self.state.clusters[:, :-3] / points.scale + points.origin

    def polish(self) -> bool:
        """Make single-point moves until none helps. Returns whether any did."""
        ended, change = False, 0.0
        while not ended:
            change, work, ended = hartigan.settle(*self.data, self.state, change, 0.0, BETWEEN_INTERRUPTS)
            self.work += work
        self.errors = hartigan.rebuild(*self.data[:2], self.state)
        return change < 0

    def proposals(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Centres to move and rows to move them to: the likeliest first, then more and more at random.

        The likeliest take the centre that would be missed least to the cluster with the most error.
        """
        rows = self.state.rows[:, : len(self.errors)]
        labels = rows[LABEL].astype(np.intp)
        missed = np.bincount(labels, self.sample.weights * (rows[JOIN] - rows[LEAVE]))
        rank = np.bincount(labels, -self.errors).argsort().argsort()
        order = rank.astype(np.min_scalar_type(self.k))[labels].argsort(kind="stable")
        cumulative = self.errors[order].cumsum()
        mover, place = rng.random((2, count)) * np.minimum(1, (2 + np.arange(count) / 3) / self.k)
        return missed.argsort()[(mover * self.k).astype(int)], order[
            cumulative.searchsorted(place * cumulative[-1])
        ]

    def relocations(self, budget: float, rng: np.random.Generator) -> Iterator[Array]:
        """Improve until many tries in a row fail or the work is spent. Yields the centres just after each jump."""
        patience = int(min(300, PAT * (self.k - 1)))
        while self.work < budget and (sse := self.errors.sum()) > 0:
            movers, places = self.proposals(patience, rng)
            tried, better = 0, False
            while not better:
                if tried == patience or self.work >= budget:
                    return
                limit = min(budget - self.work, BETWEEN_INTERRUPTS)
                tries, work, better = hartigan.relocate(
                    *self.data,
                    self.state,
                    self.trial,
                    movers[tried:],
                    places[tried:],
                    sse * 1e-9,
                    HOPE,
                    limit,
                )
                tried, self.work = tried + tries, self.work + work
                better = better and hartigan.rebuild(*self.data[:2], self.trial).sum() < sse
            jumped = self.centers
            jumped[movers[tried - 1]] = self.sample.X[places[tried - 1]]
            self.state, self.trial = self.trial, self.state
            self.polish()
            yield jumped


def search(partition: Partition, start: Array, rng: np.random.Generator) -> Iterator[Pass]:
    """Lloyd's passes from `start`, then the search's improvements, then passes to a fixed point."""
    points, k = partition.points, partition.k
    n, d = points.X.shape
    small = is_small(points, k)
    for step in islice(lloyd(partition, start), None if small or k == 1 else 2):
        yield step
    if k == 1:
        return
    budget = W0 * min(k, 20) / 10 + W1 * n * k * (d + 8)
    if small:
        rows, weights = distinct_rows(points)
        rows, weights = (a[partition.labels[rows].argsort(kind="stable")] for a in (rows, weights))
        climb = Climb(Sample(points, points.X[rows], weights), partition.labels[rows], k)
        if climb.polish():
            step = next(lloyd(partition, climb.centers))._replace(start=step.centers, kind="hartigan")
            yield step
        for jumped in climb.relocations(budget, rng):
            step = next(lloyd(partition, climb.centers))._replace(start=jumped, kind="relocate")
            yield step
        if step.moved:
            yield from lloyd(partition, step.centers)
    else:
        X, weights = summary(partition, step.centers, int(max(1024, CELLS * k)), rng)
        X.flags.writeable = False
        cells = Partition(points._replace(X=X, weights=weights), k)
        next(lloyd(cells, step.centers))
        order = cells.labels.argsort(kind="stable")
        climb = Climb(Sample(points, X[order], weights[order]), cells.labels[order], k)
        climb.polish()
        list(climb.relocations(budget, rng))
        yield from lloyd(partition, climb.centers)
