"""A figure that is drawn again and again, as quickly as a slider moves."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from kmlab.plots.style import Picture, styled


class Flipbook(Picture):
    """Drawn in sheets, like a cartoon: the backdrop, each of `layers`, and last whatever is `moving`.

    The pixels are kept after each sheet, so only the sheets from the first that has `changed` are redrawn.
    """

    def __init__(self, width: float, height: float, layout: Any = "none") -> None:
        super().__init__(width, height, layout)
        self.layers: dict[str, list[Artist]] = {}
        self.moving: list[Artist] = []
        self._kept: list[Any] = []
        self._renderer: Any = None

    def place(self, ax: Any, *inches: float) -> None:
        """Put axes at (left, bottom, width, height)."""
        sides = (*self.get_size_inches(), *self.get_size_inches())
        ax.set_position([length / side for length, side in zip(inches, sides, strict=True)])

    def changed(self, layer: str = "backdrop") -> None:
        del self._kept[["backdrop", *self.layers].index(layer) :]

    def replace(self, layer: str, *artists: Artist) -> None:
        for artist in self.layers[layer]:
            artist.remove()
        self.layers[layer] = list(artists)
        self.changed(layer)

    def wipe(self) -> None:
        while self.moving:
            self.moving.pop().remove()

    @styled()
    def draw(self, renderer: Any) -> None:
        if not isinstance(renderer, RendererAgg):
            return super().draw(renderer)
        if renderer is not self._renderer:  # a new size has a new renderer
            self._renderer, self._kept = renderer, []
        sheets = [*self.layers.values(), sorted(self.moving, key=Artist.get_zorder)]
        for artist in (artist for sheet in sheets[max(0, len(self._kept) - 1) :] for artist in sheet):
            artist.set_visible(False)
        if self._kept:
            renderer.restore_region(self._kept.pop())
        else:
            super().draw(renderer)
        for sheet in sheets[len(self._kept) :]:
            self._kept.append(renderer.copy_from_bbox(self.bbox))
            for artist in sheet:
                artist.set_visible(True)
                (_stamp if type(artist) is Text else type(artist).draw)(artist, renderer)


def _stamp(text: Any, renderer: RendererAgg) -> None:
    """Lettering takes longer than all the points, and the same few words keep coming back."""
    if text.get_rotation() or text.get_bbox_patch() or not text.get_text().strip():
        return text.draw(renderer)
    look = text.get_fontproperties(), to_rgba(text.get_color()), text.get_ha(), text.get_va()
    pixels, corner = _lettering(text.get_text(), *look, renderer.dpi)
    x, y = np.rint(text.get_transform().transform(text.get_position())) + corner
    renderer.draw_image(renderer.new_gc(), x, y, pixels)


@lru_cache(maxsize=500)
def _lettering(words: str, font: Any, color: Any, ha: Any, va: Any, dpi: float) -> tuple[Any, Any]:
    """The words' pixels, and where their bottom left corner lies from their anchor."""
    text = Text(0, 0, words, color=color, ha=ha, va=va, fontproperties=font, transform=IdentityTransform())
    text.set_figure(_figure(dpi))
    box = text.get_window_extent(RendererAgg(1, 1, dpi)).padded(2)
    corner, paper = np.floor(box.min), RendererAgg(int(box.width) + 1, int(box.height) + 1, dpi)
    text.set_position(tuple(-corner))
    text.draw(paper)
    return np.asarray(paper.buffer_rgba())[::-1].copy(), corner


@lru_cache
def _figure(dpi: float) -> Figure:
    return Figure(dpi=dpi)
