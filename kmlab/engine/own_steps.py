"""Anyone's two functions, made ready for the loop. What they return is checked, so that a slip is named."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from . import Array

Assign = Callable[[Array, Array], ArrayLike]
Update = Callable[[Array, Array, int], ArrayLike]


class OwnSteps:
    def __init__(self, X: Array, k: int, assign: Assign, update: Update) -> None:
        self.X, self.k, self._assign, self._update = X.astype(np.float64), k, assign, update
        self.X.flags.writeable = False
        self.labels = np.full(len(X), -1, np.int32)

    def assign(self, centers: Array) -> int:
        """Lost centres are not handed over: `argmin` would take a NaN for the least distance."""
        alive = np.flatnonzero(~np.isnan(centers[:, 0]))
        chosen = _checked(
            self._assign(self.X, centers[alive]), "assign", "a label for each row", (len(self.X),)
        )
        if (wrong := ~np.isin(chosen, np.arange(len(alive)))).any():
            raise ValueError(
                f"assign must return whole numbers from 0 to {len(alive) - 1}, "
                f"but gave {chosen[wrong][0]:g} to row {wrong.argmax()}"
            )
        before, self.labels = self.labels, alive[chosen.astype(int)].astype(np.int32)
        return int(np.count_nonzero(self.labels != before))

    def update(self) -> Array:
        used = np.bincount(self.labels, minlength=self.k) > 0
        with warnings.catch_warnings():
            if not used.all():
                warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, about the mean of no rows
            returned = self._update(self.X, self.snapshot(), self.k)
        centers = _checked(returned, "update", "a centre for each cluster", (self.k, self.X.shape[1]))
        lost = ~np.isfinite(centers).all(axis=1)
        if (lost & used).any():
            j = (lost & used).argmax()
            raise ValueError(f"update gave cluster {j}, which has points, the centre {centers[j]}")
        centers[lost] = np.nan
        return centers

    def snapshot(self) -> Array:
        return self.labels.copy()

    def sse(self, centers: Array) -> float:
        return np.square(self.X - centers[self.labels]).sum()


def _checked(returned: ArrayLike | None, step: str, what: str, shape: tuple[int, ...]) -> Array:
    values = np.array(returned, np.float64, order="C")
    if values.shape != shape:
        found = "nothing" if returned is None else f"shape {values.shape}"
        raise ValueError(f"{step} must return {what}, of shape {shape}, but it returned {found}")
    return values
