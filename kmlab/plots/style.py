"""One look for every figure, applied without touching the user's own matplotlib settings."""

import base64
import html
import io
from contextlib import suppress
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.rcsetup import cycler
from PIL import Image

from kmlab.plots.colors import COLORS, GREY, INK

# With 8 colours and 13 markers, 104 clusters all differ.
MARKERS = "os^Dvp<h>*dXH"
CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "SimHei"),
)


def cjk_fonts() -> list[str]:
    """Those that are installed. matplotlib lists the fonts on its first use and never looks again."""
    if not set(CJK_FONTS) & set(fontManager.get_font_names()):
        for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
            with suppress(OSError, RuntimeError):  # not a font that matplotlib can read
                fontManager.addfont(path)
    return sorted(set(CJK_FONTS) & set(fontManager.get_font_names()))


SETTINGS: dict[Any, Any] = {
    # Only `font.family` falls back glyph by glyph, and it complains of any font that is not installed.
    "font.family": ["DejaVu Sans", *cjk_fonts()],
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",  # much quicker
    "text.color": INK,
    "figure.facecolor": "white",
    "figure.constrained_layout.h_pad": 0.08,
    "axes.facecolor": "white",
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares a slow search for overlaps at each draw
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    **{f"axes3d.{axis}axis.panecolor": "white" for axis in "xyz"},
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
}


def styled() -> Any:
    """Put the style in force, as `@styled()` on a function that draws or as `with styled():`."""
    return matplotlib.rc_context(SETTINGS)


def marker(label: int) -> str:
    return MARKERS[label % len(MARKERS)] if label >= 0 else "o"


def in_jupyterlab() -> bool:
    """Whether the cell that is running was sent by JupyterLab or Notebook 7, which alone add this field."""
    from IPython import get_ipython

    return "deletedCells" in getattr(get_ipython(), "parent_header", {}).get("metadata", {})


class Picture(Figure):
    """A matplotlib figure that shows itself in a notebook and needs no pyplot. Sizes are in inches.

    `alt` says what it shows to those who cannot see it. Without one, its titles and axis labels do.
    """

    @styled()
    def __init__(
        self, width: float = 8, height: float = 4, layout: Any = "constrained", alt: str = ""
    ) -> None:
        super().__init__(figsize=(width, height), dpi=100, layout=layout)
        FigureCanvasAgg(self)
        self.alt = alt

    @styled()  # ticks and their labels come into being only now
    def draw(self, renderer: RendererBase) -> None:
        super().draw(renderer)

    def describe(self) -> str:
        titles = [ax.get_title("left") or ax.get_title() for ax in self.axes]
        words = titles + [label for ax in self.axes for label in (ax.get_ylabel(), ax.get_xlabel())]
        return " ".join((self.alt or f"Figure: {'; '.join(dict.fromkeys(filter(None, words)))}").split())

    def image(self) -> Image.Image:
        """The figure as it is now, in pixels."""
        canvas: Any = self.canvas
        FigureCanvasAgg.draw(canvas)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def palette_image(self) -> Image.Image:
        """The same in 256 colours, which take a third of the bytes."""
        image = self.image().quantize(method=Image.Quantize.FASTOCTREE)
        # The background is averaged with the palest tints, and would come out slightly grey.
        image.putpalette(bytes(255 if level > 248 else level for level in image.getpalette() or []))
        return image

    def jpeg(self, quality: int = 92) -> bytes:
        """The same as a JPEG, which is several times quicker to make than a PNG."""
        file = io.BytesIO()
        self.image().save(file, "jpeg", quality=quality, subsampling=0)
        return file.getvalue()

    def still(self) -> tuple[str, bytes]:
        """The type and bytes of an image to keep, with enough pixels to be sharp on dense screens."""
        usual, file = self.dpi, io.BytesIO()
        self.set_dpi(150)
        self.palette_image().save(file, "png")
        self.set_dpi(usual)
        return "image/png", file.getvalue()

    def bundle(self, mime: str, image: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
        """An image of this figure as the data and metadata of a notebook's output."""
        code, alt, width = base64.b64encode(image).decode(), self.describe(), round(100 * self.get_figwidth())
        tag = f'<img alt="{html.escape(alt)}" width="{width}" src="data:{mime};base64,{code}">'
        return {mime: code, "text/html": tag, "text/plain": alt}, {mime: {"width": width, "alt": alt}}

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = self.bundle(*self.still())
        if not in_jupyterlab():  # which reads alt text from HTML only; elsewhere it would double the bytes
            del data["text/html"]
        return data, metadata
