"""A run of k-means told as a film: two frames for each step of its trace. Each says only what happened."""

from dataclasses import dataclass

import numpy as np

from kmlab.result import Fit, Step

ROUNDING = 1e-6  # a change that is less than this share of the whole is none


@dataclass(frozen=True)
class Frame:
    name: str
    event: str
    labels: np.ndarray | None
    path: tuple[np.ndarray, ...]  # where the centres have been, ending with where they are
    sse: float = np.nan  # unknown halfway through a move of the search

    @property
    def score(self) -> str:
        return f"SSE {self.sse:.5g}" if np.isfinite(self.sse) else ""

    def __str__(self) -> str:
        return f"{self.name}: {self.event}" + (self.score and f". {self.score}")


def frames(fit: Fit) -> list[Frame]:
    """The start of a traced run, then each step in two halves."""
    if not fit.steps:
        raise ValueError("this fit has no steps to show: make it with trace=True")
    film = [Frame("Start", "the centres are placed", None, (fit.steps[0].start,))]
    to_means = all(_moves_to_means(step) for step in fit.steps if step.kind == "lloyd")
    for number, step in enumerate(fit.steps, 1):
        last = film[-1]
        if step.kind == "lloyd":
            half = _assignment(f"Pass {number}, assign", step, last)
            name, event = f"Pass {number}, update", _update(step, last, to_means)
        elif step.kind == "hartigan":
            half = Frame("Polish", f"one at a time, {_changes(step, last)}", step.labels, last.path[-1:])
            name, event = "Polish", "the centres follow"
        elif len(jumped := _moved(last.path[-1], step.start)) == 1:
            half = Frame("Search", f"centre {jumped[0]} jumps", last.labels, (last.path[-1], step.start))
            name, event = "Search", "points cross borders one at a time, until none gains"
        else:
            half = Frame("Search", "it takes up better centres, found elsewhere", last.labels, (step.start,))
            name, event = "Search", "every point joins one of them"
        film += [half, Frame(name, event, step.labels, (*half.path, step.centers), step.sse)]
    return film


def named(centres: np.ndarray) -> str:
    """Such as "centre 2" or "centres 0, 3"."""
    if len(centres) > 4:
        return f"{len(centres)} centres"
    return f"centre{'s' * (len(centres) > 1)} {', '.join(map(str, centres))}"


def _assignment(name: str, step: Step, last: Frame) -> Frame:
    event, path = _changes(step, last), (*last.path[:-1], step.start)
    if len(revived := np.flatnonzero(np.isnan(last.path[-1][:, 0]) & ~np.isnan(step.start[:, 0]))):
        event, path = f"a jump revives lost {named(revived)}, and {event}", (*last.path, step.start)
    return Frame(name, event, step.labels, path, step.assigned_sse)


def _update(step: Step, last: Frame, to_means: bool) -> str:
    alive = ~np.isnan(step.start[:, 0])
    if len(lost := np.flatnonzero(alive & np.isnan(step.centers[:, 0]))):
        return f"no point chose {named(lost)}, now lost"
    if not len(moved := _moved(step.start, step.centers)):
        settled = np.array_equal(step.labels, last.labels)  # type: ignore[arg-type]
        return "nothing moves, so the loop has converged" if settled else "no centre moves"
    if len(empty := moved[_sizes(step)[moved] == 0]):
        return f"no point chose {named(empty)}, now placed elsewhere"
    return "each centre moves to its mean" if to_means else "the centres move"


def _changes(step: Step, last: Frame) -> str:
    if last.labels is None:
        return "the points join their centres"
    count = int(np.count_nonzero(step.labels != last.labels))
    return {0: "no point changes", 1: "1 point changes"}.get(count, f"{count:,} points change") + " cluster"


def _moved(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    moves = np.abs(after - before).max(axis=1)
    extent = np.fmax.reduce(np.fmax.reduce(after) - np.fmin.reduce(after))
    return np.flatnonzero(moves > ROUNDING * extent)


def _sizes(step: Step) -> np.ndarray:
    return np.bincount(step.labels + 1, minlength=len(step.start) + 1)[1:]


def _moves_to_means(step: Step) -> bool:
    """Moving a centre to its mean lowers the SSE by just the cluster's size times the move squared."""
    gain = np.nansum(_sizes(step)[:, None] * np.square(step.centers - step.start))
    return bool(abs(step.assigned_sse - step.sse - gain) <= ROUNDING * step.assigned_sse)
