"""Improves a sample's partition: move a centre elsewhere, let the points settle, keep what is better."""

from collections.abc import Iterator

import numpy as np

from ..engine import Array
from ..engine.kernels import hartigan
from ..engine.kernels.hartigan import CHANGED, JOIN, LABEL, LEAVE, TARGET
from ..engine.kernels.sums import MASS
from ..engine.partition import Partition
from ..engine.points import Points
from ..engine.sample import Sample
from ..engine.threads import BETWEEN_INTERRUPTS
from ..lloyd import lloyd
from . import budget


class Climb:
    """The best partition of some weighted rows so far, and the attempts to better it."""

    def __init__(self, sample: Sample, labels: Array, k: int) -> None:
        self.sample, self.k, self.work = sample, k, 0.0
        self._data = sample.tiled
        self.sweep = len(labels) * k * (sample.points.X.shape[1] + hartigan.APPRAISAL)  # its work
        self._best, self._trial = hartigan.new_state(self._data, k), hartigan.new_state(self._data, k)
        self._best.rows[LABEL, : len(labels)] = labels
        self._errors = self._rebuild(self._best)

    @classmethod
    def of(cls, points: Points, labels: Array, k: int) -> "Climb":
        order = labels.argsort(kind="stable")  # neighbours share tiles, so a local change wakes few tiles
        return cls(Sample(points.take(order)), labels[order], k)

    def afresh(self, rng: np.random.Generator) -> "Climb":
        """A climb on the same rows from a new k-means++ start."""
        partition = Partition(self.sample.points, self.k)
        passes = lloyd(partition, self.sample.spread(self.k, 1, rng)[0])
        next(step for step in passes if partition.masses.all())
        climb = Climb(self.sample, partition.labels, self.k)
        climb.work += budget.RESTART_PASSES * partition.full_pass
        return climb

    @property
    def centers(self) -> Array:
        points = self.sample.points
        return self._best.clusters[:, :CHANGED] / points.scale + points.origin

    @property
    def cost(self) -> float:
        """The SSE, in the units of `Partition.cost`."""
        return self._errors.sum() * self.sample.unit

    def polish(self) -> bool:
        """Make single-point moves until none helps. Returns whether any did."""
        limit = self.work + budget.POLISH_SWEEPS * (self.sweep + budget.ROUND_WORK)
        ended, change = False, 0.0
        while not ended and self.work < limit:
            change, work, ended = hartigan.settle(self._data, self._best, change, 0.0, BETWEEN_INTERRUPTS)
            self.work += work
        if change:
            self._errors = self._rebuild(self._best)
        return change < 0

    def relocations(self, patience: int, allowed: float, rng: np.random.Generator) -> Iterator[Array]:
        """Yield the centres after each jump that pays, until `patience` tries fail or the budget ends."""
        allowed += self.work
        while (sse := self._errors.sum()) > 0:
            movers, places = self._proposals(patience, rng)
            tried, errors = 0, self._errors
            while not errors.sum() < sse:
                if tried == patience or self.work >= allowed:
                    return
                limits = sse * budget.LEAST_GAIN, budget.HOPE, min(allowed - self.work, BETWEEN_INTERRUPTS)
                tries, work, promising = hartigan.relocate(
                    self._data, self._best, self._trial, movers[tried:], places[tried:], *limits
                )
                tried, self.work = tried + tries, self.work + work
                if promising:
                    errors = self._rebuild(self._trial)
            jumped = self.centers
            jumped[movers[tried - 1]] = self.sample.points.X[places[tried - 1]]
            self._best, self._trial, self._errors = self._trial, self._best, errors
            self.polish()
            yield jumped

    def _rebuild(self, state: hartigan.State) -> Array:
        self.work += budget.ROUND_WORK + budget.ROW_WORK * self._data.X.size
        return hartigan.rebuild(self._data, state)

    def _proposals(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Centres to move and rows to move them to: the likeliest first, then more and more at random."""
        labels = self._best.rows[LABEL, : len(self._errors)].astype(np.intp)
        reach = np.minimum(1, (budget.FIRST_CHOICES + np.arange(count) / budget.WIDENING) / self.k)
        movers = self._missed(labels).argsort(kind="stable")[(rng.random(count) * reach * self.k).astype(int)]

        # Half go to the clusters with the most error, which may be two groups under one centre.
        rank = np.bincount(labels, -self._errors).argsort(kind="stable").argsort()
        order = rank.astype(np.min_scalar_type(self.k))[labels].argsort(kind="stable")
        places = order[_draw(self._errors[order], rng.random(count) * reach)]
        # Half go to the very worst served rows, which may be a small group with no centre at all.
        distances = self._errors / self._data.weights
        places[1::2] = _draw(self._errors * np.square(distances / distances.max()), rng.random(count // 2))
        return movers, places

    def _missed(self, labels: Array) -> Array:
        """What losing each centre would cost, by sending its rows elsewhere or by merging it."""
        rows, clusters = self._best.rows[:, : len(labels)], self._best.clusters
        missed = np.bincount(labels, self._data.weights * (rows[JOIN] - rows[LEAVE]))
        pairs = np.sort(labels * self.k + rows[TARGET].astype(np.intp))
        own, other = np.divmod(pairs[np.r_[True, pairs[1:] > pairs[:-1]]], self.k)
        apart = np.square(clusters[own, :CHANGED] - clusters[other, :CHANGED]).sum(axis=1)
        np.minimum.at(missed, own, apart / (1 / clusters[own, MASS] + 1 / clusters[other, MASS]))
        return missed


def _draw(chances: Array, fractions: Array) -> Array:
    """The places at these fractions of the running total of the chances."""
    cumulative = chances.cumsum()
    return cumulative.searchsorted(fractions * cumulative[-1])
