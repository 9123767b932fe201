"""Figures in which a point is a picture, or a pixel of one."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from kmlab.plots.colors import INK
from kmlab.plots.flipbook import Flipbook
from kmlab.plots.style import Picture, styled

TILES_IN_A_ROW = 10


class PhotoPicture(Flipbook):
    """A photograph and, if it has been repainted, a bar of its colours in the shares that they cover."""

    @styled()
    def __init__(self) -> None:
        super().__init__(7.4, 4.7)
        self.photo, self.bar = self.add_subplot(), self.add_subplot(xlim=(0, 1), ylim=(0, 1))
        self.place(self.photo, 0.1, 0.08, 6.4, 4.27)
        self.place(self.bar, 6.7, 0.08, 0.6, 4.27)
        for ax in self.axes:
            ax.set_axis_off()

    @styled()
    def show_photo(self, pixels: np.ndarray, title: str) -> None:
        self.wipe()
        self.alt = f"A photograph. {title}"
        self.moving += [
            self.photo.imshow(pixels, interpolation="nearest"),
            self.text(0.014, 0.95, title, size=11),
        ]
        self.photo.apply_aspect()

    def show_palette(self, palette: np.ndarray, labels: np.ndarray, title: str) -> None:
        self.show_photo(palette.take(labels, axis=0), title)
        order = palette.sum(axis=1).argsort()
        edges = (
            np.append(0, np.bincount(labels.ravel(), minlength=len(palette))[order].cumsum()) / labels.size
        )
        self.moving.append(self.bar.pcolormesh([0, 1], edges, palette[order, None] / 255))

    def still(self) -> tuple[str, bytes]:
        return "image/jpeg", self.jpeg(80)  # the usual 256 colours would repaint the photograph once more


def photo(pixels: np.ndarray, title: str = "") -> Picture:
    picture = PhotoPicture()
    picture.show_photo(pixels, title)
    return picture


@styled()
def tiles(images: np.ndarray, titles: Sequence[str]) -> Picture:
    """Small grey images in rows, each under its title."""
    rows = ceil(len(images) / TILES_IN_A_ROW)
    picture = Picture(8, 1.2 * rows, alt=f"{len(images)} small images: {'; '.join(titles)}")
    for number, (image, title) in enumerate(zip(images, titles, strict=True), 1):
        ax = picture.add_subplot(rows, TILES_IN_A_ROW, number, xticks=[], yticks=[])
        ax.imshow(image, cmap="gray_r", interpolation="nearest")
        ax.set_title(title, fontsize=8, loc="center")
        ax.spines[:].set_visible(True)
    return picture


@styled()
def counts(table: np.ndarray, rows: str, columns: str) -> Picture:
    """A table of counts, shaded by size. `rows` and `columns` say what they stand for."""
    alt = f"A shaded table of counts, with a row for each {rows} and a column for each {columns}"
    picture = Picture(min(8, 1 + 0.45 * table.shape[1]), 1 + 0.3 * len(table), alt=alt)
    ax = picture.add_subplot(
        xlabel=columns, ylabel=rows, xticks=range(table.shape[1]), yticks=range(len(table))
    )
    ax.imshow(table, cmap="Blues", vmin=0, aspect="auto")
    for row, column in np.argwhere(table):
        ink = "white" if table[row, column] > 0.6 * table.max() else INK
        ax.text(column, row, table[row, column], ha="center", va="center", color=ink, size=8, in_layout=False)
    return picture
