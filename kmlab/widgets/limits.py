"""A weakness of k-means, with a slider for its severity and its remedy alongside."""

from collections.abc import Callable

import numpy as np

from kmlab.fit import kmeans
from kmlab.plots.figures import side_by_side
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
        self.severity, self.seed = slider("severity", severity, 0, 1, 0.1), slider("seed", seed, 0, 99)
        super().__init__(self._try_both, [[self.severity, self.seed]])

    def _try_both(self) -> tuple[Picture, str]:
        X, truth = self._shape(self.severity.value, self.seed.value)
        k = int(truth.max()) + 1
        fit, labels = kmeans(X, k, seed=self.seed.value), self._remedy(X, k)
        self.plain, self.cured = agreement(truth, fit.labels), agreement(truth, labels)
        plain, cured = f"k-means: {self.plain:.2f}", f"{self._name}: {self.cured:.2f}"
        picture = side_by_side(X, {"true groups": truth, plain: fit, cured: labels})
        return picture, f"Agreement with the true groups. {plain}; {cured}."
