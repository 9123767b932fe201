"""A proof for each k."""

from functools import cache

import ipywidgets
import numpy as np
from numpy.typing import ArrayLike

from kmlab.plots.points import Stage
from kmlab.plots.proof import PricePicture
from kmlab.proof import prove
from kmlab.widgets.live import Live, slider

MOST_CLUSTERS = 12


class Prover(Live):
    """A slider for k, over the prices that prove the best clustering of two columns. `proof` is on show."""

    def __init__(self, X: ArrayLike, k: int, seed: int = 0) -> None:
        stage = Stage(X)
        self._easel, self._spare = PricePicture(stage), PricePicture(stage)
        self._prove = cache(lambda k: prove(stage.X, k, seed=seed))
        self.k = slider("k", k, 1, min(MOST_CLUSTERS, len(np.unique(stage.X, axis=0))))
        super().__init__(self._show, [[self.k]])

    def preview(self, control: ipywidgets.Widget, value: int) -> bytes:
        self._spare.show_prices(self._prove(value).prices, self._prove(value).fit.centers)
        return self._spare.jpeg()

    def _show(self) -> tuple[PricePicture, str]:
        self.proof = self._prove(self.k.value)
        self._easel.show_prices(self.proof.prices, self.proof.fit.centers)
        return self._easel, f"SSE {self.proof.fit.sse:.5g}. {self.proof.verdict}"
