"""A weakness of k-means, with a slider for its severity and its remedy alongside."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from kmlab.fit import kmeans
from kmlab.plots.figures import Panels
from kmlab.plots.style import Picture
from kmlab.shapes import Shape, agreement
from kmlab.widgets.live import Live, slider


class Weakness(Live):
    """The true groups of `shape(severity, seed)`, beside k-means' labels and those of `remedy(X, k)`.

    `plain` and `cured` are how well the two agree with the truth.
    """

    def __init__(
        self,
        shape: Shape,
        name: str,
        remedy: Callable[[np.ndarray, int], np.ndarray],
        severity: float = 1.0,
        seed: int = 0,
    ) -> None:
        self._shape, self._name, self._remedy = shape, name, remedy
        self._panels, self._spare = Panels(3), Panels(3)
        self.severity, self.seed = slider("severity", severity, 0, 1, 0.1), slider("seed", seed, 0, 99)
        super().__init__(self._show, [[self.severity, self.seed]])

    def preview(self, control: ipywidgets.Widget, value: Any) -> bytes:
        severity, seed = (value if each is control else each.value for each in (self.severity, self.seed))
        self._try_both(self._spare, severity, seed)
        return self._spare.jpeg()

    def _show(self) -> tuple[Picture, str]:
        self.plain, self.cured = self._try_both(self._panels, self.severity.value, self.seed.value)
        scores = f"k-means: {self.plain:.2f}; {self._name}: {self.cured:.2f}"
        return self._panels, f"Agreement with the true groups. {scores}."

    def _try_both(self, panels: Panels, severity: float, seed: int) -> tuple[float, float]:
        X, truth = self._shape(severity, seed)
        k = int(truth.max()) + 1
        fit, labels = kmeans(X, k, seed=seed), self._remedy(X, k)
        plain, cured = agreement(truth, fit.labels), agreement(truth, labels)
        results = {"true groups": truth, f"k-means: {plain:.2f}": fit, f"{self._name}: {cured:.2f}": labels}
        panels.show_results(X, results)
        return plain, cured
