"""The checks of notebook 10. Each knows the right answer, and recognises the usual slips."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kmlab import datasets, lloyd
from kmlab.fit import kmeans
from kmlab.tutorials import bounding_box, custom

Function = Callable[..., Any]


class Mistake(Exception):
    pass


class Unanswered(Exception):
    pass


class Exercises:
    """`check(name, answer)` prints a verdict on a function, and `solved` names those that passed."""

    def __init__(self) -> None:
        self.solved: set[str] = set()

    def check(self, name: str, answer: Function) -> None:
        judge = CHECKS[name]
        self.solved.discard(name)
        try:
            judge(answer)
        except Unanswered:
            print(f"{name}: not answered yet, as it returns nothing.")
        except Mistake as mistake:
            print(f"{name}: not yet. {mistake}")
        except Exception as error:
            print(f"{name}: not yet. Trying it raised {type(error).__name__}: {error}")
        else:
            self.solved.add(name)
            print(f"{name}: right!")


@dataclass(frozen=True)
class Comparison:
    """An answer must do as `right` does in every case. `slips` are wrong answers, each under its hint."""

    right: Function
    cases: Sequence[Sequence[Any]]
    slips: Mapping[str, Any]

    def __call__(self, answer: Function) -> None:
        for case in self.cases:
            arguments, expected = deepcopy(case), self.right(*case)
            given = _answered(answer(*arguments))
            if not all(map(np.array_equal, arguments, case)):
                raise Mistake("It changes an array that it was given. Work on a copy.")
            if _same(given, expected):
                continue
            for hint, slip in self.slips.items():
                if _same(given, slip(*case)):
                    raise Mistake(hint)
            if np.shape(given) != np.shape(expected):
                raise Mistake(f"The result should have shape {np.shape(expected)}, not {np.shape(given)}.")
            question = ", ".join(map(_brief, case))
            raise Mistake(f"Given {question}\nit should return {_brief(expected)}\nnot {_brief(given)}")


def _answered(given: Any) -> Any:
    if given is None:
        raise Unanswered
    return given


def _same(given: Any, expected: Any) -> bool:
    return np.shape(given) == np.shape(expected) and np.allclose(given, expected)


def _brief(value: Any) -> str:
    array = np.asarray(value)
    return str(array.round(3).tolist()) if array.size <= 18 else f"an array of shape {array.shape}"


def _distances(X: np.ndarray, centers: np.ndarray, norm: int = 2) -> np.ndarray:
    return np.linalg.norm(X[:, None] - centers, norm, axis=2)


def _each(summary: Function, **options: Any) -> Function:
    return lambda X, labels, k: np.array([summary(X[labels == j], **options) for j in range(k)])


def _errors(X: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    return np.square(X - centers[labels]).sum(axis=1)


def _farthest_first(X: np.ndarray, k: int, remoteness: Function = np.min) -> np.ndarray:
    rows = [0]
    while len(rows) < k:
        rows.append(remoteness(_distances(X, X[rows]), axis=1).argmax())
    return X[rows]


def _change(X: np.ndarray, labels: np.ndarray, row: int, to: int, recentre: bool = True) -> float:
    """By brute force, so that it owes nothing to the formula that the exercise asks for."""
    moved, k = np.where(np.arange(len(X)) == row, to, labels), labels.max() + 1
    before = _errors(X, labels, lloyd.update(X, labels, k)).sum()
    return _errors(X, moved, lloyd.update(X, moved if recentre else labels, k)).sum() - before


def _trap(answer: Function) -> None:
    X, start = _answered(answer())
    stuck, best = bounding_box(X, len(start), start), kmeans(X, len(start))
    if not stuck.sizes.all():
        raise Mistake(
            f"No point chooses centre {stuck.sizes.argmin()}. In this trap every centre must keep one."
        )
    if best.sse == 0:
        raise Mistake("The best SSE is 0, which makes it too easy. Use more different points than centres.")
    if stuck.sse < 10 * best.sse:
        raise Mistake(
            f"The loop ends at SSE {stuck.sse:.4g} and the best is {best.sse:.4g}: "
            f"{stuck.sse / best.sse:.3g} times as much, not 10."
        )


def _orphan(answer: Function) -> None:
    X, rows = _answered(answer())
    start = np.asarray(X)[list(rows)]
    if len(np.unique(start, axis=0)) < len(start):
        raise Mistake("Two centres start in the same place. They must start on different points.")
    if (fit := bounding_box(X, len(start), start)).sizes.all():
        raise Mistake(f"Every centre keeps a point: the clusters end with sizes {fit.sizes.tolist()}.")


# First a case that is small enough to work by hand, then one with other numbers of everything.
_FEW = np.array([[0.0, 0], [2, 3], [1, 9], [7, 1], [6, 6], [9, 1.5]])
_CENTERS, _LABELS = np.array([[5.0, 6], [0, 0.5], [6.5, 3]]), np.array([0, 0, 0, 1, 1, 1])
_MANY = datasets.uniformdata((40, 5), 1) * [1, 2, 3, 4, 50]
_TO_ASSIGN = (_FEW, _CENTERS), (datasets.four_clusters(), _CENTERS), (_MANY, _MANY[:4])
_TO_UPDATE = (_FEW, _LABELS, 2), (_MANY, np.arange(40) % 3, 3)
_FLATTENED = "It gives one number for each cluster, not one for each column. Say axis=0."

CHECKS: dict[str, Callable[[Function], None]] = {
    "assign": Comparison(
        lloyd.assign,
        _TO_ASSIGN,
        {
            "It picks the farthest centre, not the nearest.": lambda X, C: _distances(X, C).argmax(1),
            "It picks a point for each centre. Check the axis.": lambda X, C: _distances(X, C).argmin(0),
            "It counts from 1, as MATLAB does. Labels count from 0.": lambda X, C: lloyd.assign(X, C) + 1,
            "It adds the differences' sizes, not their squares.": lambda X, C: _distances(X, C, 1).argmin(1),
            "It adds up before it squares.": lambda X, C: np.square((X[:, None] - C).sum(2)).argmin(1),
        },
    ),
    "update": Comparison(
        lloyd.update,
        _TO_UPDATE,
        {_FLATTENED: _each(np.mean), "It adds the points up, but does not divide.": _each(np.sum, axis=0)},
    ),
    "sse": Comparison(
        lambda *case: _errors(*case).sum(),
        [(_FEW, _LABELS, _CENTERS), (_MANY, np.arange(40) % 3, _MANY[:3])],
        {
            "That is the mean of the squared distances, not their sum.": lambda *case: _errors(*case).mean(),
            "It adds distances, not squared distances.": lambda *case: np.sqrt(_errors(*case)).sum(),
            "It uses the nearest centre, not the label's.": lambda X, _, C: sum(_distances(X, C).min(1) ** 2),
        },
    ),
    "lloyd": Comparison(
        lambda X, start: bounding_box(X, len(start), start).centers,
        [(_FEW, _FEW[:2]), (datasets.uniform_3d(), datasets.uniform_3d()[:3])],
        {
            "It stops after one pass.": lambda X, C: custom(X, len(C), init=C).steps[0].centers,
            "It stops after two passes.": lambda X, C: custom(X, len(C), init=C).steps[1].centers,
            "It returns the labels, not the centres.": lambda X, C: custom(X, len(C), init=C).labels,
        },
    ),
    "standardize": Comparison(
        lambda X: (X - X.mean(0)) / X.std(0),
        [(_FEW,), (_MANY,)],
        {
            "It treats all the columns as one. Say axis=0.": lambda X: (X - X.mean()) / X.std(),
            "It divides by the variance, not by its root.": lambda X: (X - X.mean(0)) / X.var(0),
            "The spreads are right, but the means are not 0.": lambda X: X / X.std(0),
            "Nearly: it divides by n - 1, as MATLAB does.": lambda X: (X - X.mean(0)) / X.std(0, ddof=1),
        },
    ),
    "farthest_first": Comparison(
        _farthest_first,
        [(_FEW, 4), (_MANY, 6)],
        {
            "It measures from the newest centre only, not from the nearest of them all.": (
                lambda X, k: _farthest_first(X, k, lambda distances, axis: distances[:, -1])
            ),
            "It measures from the farthest centre, not the nearest.": lambda X, k: _farthest_first(
                X, k, np.max
            ),
        },
    ),
    "change": Comparison(
        _change,
        [(_FEW, _LABELS, 1, 1), (_MANY, np.arange(40) % 3, 7, 0)],
        {
            "It holds the centres still. Both means move too.": partial(_change, recentre=False),
            "The sign is wrong: a fall in the SSE is negative.": lambda *case: -_change(*case),
        },
    ),
    "assign_by_blocks": Comparison(
        lambda X, C: _distances(X, C, 1).argmin(1),
        _TO_ASSIGN,
        {
            "That is the straight-line distance still.": lloyd.assign,
            "Differences of opposite sign cancel. Use abs.": lambda X, C: (X[:, None] - C).sum(2).argmin(1),
        },
    ),
    "update_to_medians": Comparison(
        _each(np.median, axis=0),
        _TO_UPDATE,
        {_FLATTENED: _each(np.median), "Those are the means still.": lloyd.update},
    ),
    "trap": _trap,
    "orphan": _orphan,
}
