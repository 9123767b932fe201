"""A photograph in fewer colours."""

from collections.abc import Callable
from math import ceil

import ipywidgets
import numpy as np

from kmlab.plots.images import PhotoPicture
from kmlab.plots.outcomes import percent
from kmlab.widgets.live import Live, slider


class Repainting(Live):
    """A slider over `repaint(photo, k)`, which gives a palette and each pixel's place in it.

    `saved` is the share of the bytes that this spares.
    """

    def __init__(
        self,
        photo: np.ndarray,
        repaint: Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]],
        k: int = 8,
    ) -> None:
        self._photo, self._repaint = photo, repaint
        self._easel, self._spare = PhotoPicture(), PhotoPicture()
        self.k = slider("k", k, 1, 32)
        super().__init__(self._show, [[self.k]])

    def preview(self, control: ipywidgets.Widget, value: int) -> bytes:
        self._paint_on(self._spare, value)
        return self._spare.jpeg()

    def _show(self) -> tuple[PhotoPicture, str]:
        self.saved, caption = self._paint_on(self._easel, self.k.value)
        return self._easel, caption

    def _paint_on(self, easel: PhotoPicture, k: int) -> tuple[float, str]:
        palette, labels = self._repaint(self._photo, k)
        bits = (len(palette) - 1).bit_length()
        size = ceil(labels.size * bits / 8) + palette.size
        saved = 1 - size / self._photo.size
        easel.show_palette(palette, labels, f"k = {len(palette)}: {percent(saved)} of the bytes saved")
        return saved, (
            f"A {bits}-bit label for each of {labels.size:,} pixels, and the palette, take {size:,} bytes. "
            f"The photograph's own pixels take {self._photo.size:,}."
        )
