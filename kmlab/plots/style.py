"""One look for every figure, applied without touching the user's own matplotlib settings."""

import base64
import io
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from PIL import Image

INK, GREY, WRONG = "#22272e", "#8b949e", "#c23b00"
# Okabe and Ito's colours and two of Paul Tol's. With 8 colours and 13 markers, 104 clusters all differ.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933")
MARKERS = "os^Dvp<h>*dXH"
CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "SimHei"),
)
SETTINGS: dict[Any, Any] = {
    # Only `font.family` falls back glyph by glyph, and it complains of any font that is not installed.
    "font.family": ["DejaVu Sans", *sorted(set(CJK_FONTS) & set(fontManager.get_font_names()))],
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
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


def color(label: int) -> str:
    """A cluster's colour; grey for a negative label, which means no cluster."""
    return COLORS[label % len(COLORS)] if label >= 0 else GREY


def marker(label: int) -> str:
    return MARKERS[label % len(MARKERS)] if label >= 0 else "o"


class Picture(Figure):
    """A matplotlib figure that shows itself in a notebook and needs no pyplot. Sizes are in inches."""

    @styled()
    def __init__(self, width: float = 8, height: float = 4, layout: Any = "constrained") -> None:
        super().__init__(figsize=(width, height), dpi=100, layout=layout)
        FigureCanvasAgg(self)

    @styled()  # ticks and their labels come into being only now
    def draw(self, renderer: RendererBase) -> None:
        super().draw(renderer)

    def image(self) -> Image.Image:
        """The figure as it is now, in pixels."""
        canvas: Any = self.canvas
        FigureCanvasAgg.draw(canvas)
        return Image.frombuffer("RGBA", canvas.buffer_rgba().shape[1::-1], canvas.buffer_rgba()).convert(
            "RGB"
        )

    def palette_image(self) -> Image.Image:
        """The same in 256 colours, which take a third of the bytes."""
        image = self.image().quantize(method=Image.Quantize.FASTOCTREE)
        # The background is averaged with the palest tints, and would come out slightly grey.
        image.putpalette(bytes(255 if level > 248 else level for level in image.getpalette() or []))
        return image

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """A PNG with enough pixels to be sharp on dense screens."""
        usual, png = self.dpi, io.BytesIO()
        self.set_dpi(150)
        self.palette_image().save(png, "png")
        self.set_dpi(usual)
        data = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": "<Picture>"}
        return data, {"image/png": {"width": round(100 * self.get_figwidth())}}
