"""What all the widgets share: controls over a figure, redrawn without a backlog, with a still for export."""

import asyncio
import html
import io
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ipywidgets
import matplotlib

from kmlab.plots.style import Picture

REST = 0.015  # seconds after a redraw in which waiting events are read and merged into one
SNUG = {"description_width": "initial"}
# Once it has the focus, ipympl's frame swallows every key, Tab included. What is hidden cannot get the focus.
UNFOCUSABLE = """<style>
.kmlab-canvas .jupyter-matplotlib-canvas-div { visibility: hidden }
.kmlab-canvas canvas { visibility: visible }
</style>"""


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> ipywidgets.Widget:
    """A slider whose range is widened, if need be, to hold its value."""
    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    low, high = min(low, value), max(high, value)
    return kind(value, min=low, max=high, step=step, description=label, style=SNUG, layout={"width": "20em"})


def dropdown(label: str, value: str, options: Iterable[str]) -> ipywidgets.Dropdown:
    layout = {"width": "17em", "margin": "2px 3.15em 2px 2px"}  # as wide as a slider, so that rows line up
    return ipywidgets.Dropdown(
        options=list(options), value=value, description=label, style=SNUG, layout=layout
    )


def button(label: str, action: Callable[[], None]) -> ipywidgets.Button:
    control = ipywidgets.Button(description=label, layout={"width": "auto"})
    control.on_click(lambda _: action())
    return control


def later(seconds: float, action: Callable[[], None]) -> asyncio.TimerHandle | None:
    """Have the kernel call `action` in a while. Outside a kernel nothing can, and the result is None."""
    try:
        return asyncio.get_running_loop().call_later(seconds, action)
    except RuntimeError:
        return None


class Live(ipywidgets.VBox):
    """Show `draw()`, a picture and its caption, and draw again whenever one of the controls changes.

    `rows` holds the controls, row by row. With `mouse`, the picture receives clicks and drags, and `draw`
    must return the same one each time.
    """

    def __init__(
        self,
        draw: Callable[[], tuple[Picture, str]],
        rows: Sequence[Sequence[ipywidgets.Widget]],
        mouse: bool = False,
    ) -> None:
        self._draw, self._mouse = draw, mouse
        self._rested_at = 0.0
        self._pending: asyncio.TimerHandle | None = None
        self._drawing = False
        self.picture, self.text = draw()  # unguarded, so that a failure here fails the cell
        self.screen = _canvas(self.picture) if mouse else ipywidgets.Image(format="jpeg")
        self.screen.layout = {"max_width": "100%", "align_self": "flex-start"}
        self.caption = ipywidgets.HTML().add_class("kmlab-caption")
        self._paint()
        for control in (control for row in rows for control in row):
            control.observe(self.refresh, "value")
        boxes = [ipywidgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        extras = [ipywidgets.HTML(UNFOCUSABLE, layout={"display": "none"})] if mouse else []
        super().__init__([*boxes, self.screen, self.caption, *extras])

    def refresh(self, _change: object = None) -> None:
        """Redraw now or, straight after another redraw, once for all the changes that piled up."""
        if self._pending or self._drawing:
            return
        if (wait := self._rested_at - time.monotonic()) > 0:
            self._pending = later(wait, self._redraw)
        if not self._pending:
            self._redraw()

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Jupyter hides what a callback raises, so put it under the picture."""
        try:
            yield
        except Exception as error:
            self.text = f"{type(error).__name__}: {error}"
            alert = '<b role="alert" style="color: var(--jp-error-color1, red)">{}</b>'
            self.caption.value = alert.format(html.escape(self.text))

    def say(self, text: str) -> None:
        """Put plain text under the picture."""
        # Widgets typeset what stands between dollar signs, except inside <code>.
        self.caption.value = f'<code style="all: unset">{html.escape(text)}</code>'

    def encode(self) -> bytes:
        """The picture as a JPEG, which is several times quicker to make than a PNG."""
        jpeg = io.BytesIO()
        self.picture.image().save(jpeg, "jpeg", quality=92, subsampling=0)
        return jpeg.getvalue()

    def _redraw(self) -> None:
        if self._pending:
            self._pending.cancel()
        self._pending, self._drawing = None, True  # `draw` may adjust controls, which must not recurse
        try:
            with self.showing_errors():
                self.picture, self.text = self._draw()
                self._paint()
        finally:
            self._drawing, self._rested_at = False, time.monotonic() + REST

    def _paint(self) -> None:
        if self._mouse:
            self.screen.draw_idle()
        else:
            self.screen.value = self.encode()
        self.say(self.text)

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """One output for every reader: live in JupyterLab, a PNG in exports, the caption for nbval."""
        if self._pending:
            self._redraw()
        still, metadata = self.picture._repr_mimebundle_()
        return super()._repr_mimebundle_(**options) | still | {"text/plain": self.text}, metadata


def _canvas(picture: Picture) -> ipywidgets.Widget:
    """An ipympl canvas for this one figure, leaving the notebook's backend as it is."""
    backend = matplotlib.get_backend()
    with matplotlib.rc_context():
        from ipympl.backend_nbagg import Canvas, FigureManager

        matplotlib.use(backend)  # importing ipympl switches it
    picture.set_dpi(92)  # unlike an image, a canvas cannot shrink to fit a small window
    canvas = Canvas(picture)
    FigureManager(canvas, 0)
    canvas.header_visible = canvas.footer_visible = canvas.toolbar_visible = canvas.resizable = False
    return canvas.add_class("kmlab-canvas")
