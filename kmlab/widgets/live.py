"""What all the widgets share: controls over a figure, redrawn without a backlog, and a still to keep."""

import asyncio
import html
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle, display

from kmlab.plots.style import Picture, in_jupyterlab

REST = 0.015  # seconds after a redraw in which waiting events are read and merged into one
IDLE = 0.1  # seconds without a redraw after which the kernel has time to spare
QUICK = 0.25  # seconds: a slower picture is not drawn ahead, which would keep the controls waiting
SLIDERS = ipywidgets.IntSlider, ipywidgets.FloatSlider
SNUG = {"description_width": "initial"}
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A widget dies with its kernel, and JupyterLab then shows an error in place of the widget's own still. So
# there the still is a second output. It is hidden while the widget lives, and hides the widget once it dies.
ONE_OR_THE_OTHER = """<style>
.jp-OutputArea-child:has(.kmlab-live) + .jp-OutputArea-child:has(.kmlab-still),
.jp-OutputArea-child:not(:has(.kmlab-live)):has(+ .jp-OutputArea-child .kmlab-still) { display: none }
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


def _plain(text: str) -> str:
    """Text as HTML. Jupyter typesets what stands between dollar signs, except inside <code>."""
    return f'<code style="all: unset">{html.escape(text)}</code>'


def _holder(control: ipywidgets.Widget) -> ipywidgets.Widget:
    """A slider's End key goes no further than the range that it was first shown with. So show it anew."""
    if not isinstance(control, SLIDERS):
        return control
    holder, reach = ipywidgets.Box([control]), control.max

    def outgrow(change: Any) -> None:
        nonlocal reach
        if change.new > reach:
            holder.children, reach = [ipywidgets.Box([control])], change.new

    control.observe(outgrow, "max")
    return holder


class Live(ipywidgets.VBox):
    """Show `draw()`, a picture and its caption, and draw again whenever one of the controls changes.

    `rows` holds the controls, row by row.
    """

    def __init__(
        self, draw: Callable[[], tuple[Picture, str]], rows: Sequence[Sequence[ipywidgets.Widget]]
    ) -> None:
        self._draw = draw
        self._rested_at = 0.0
        self._pending: asyncio.TimerHandle | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._stills: list[DisplayHandle] = []
        self._drawing, self._took = False, 0.0
        self._heading: tuple[ipywidgets.Widget, float] | None = None  # a slider, and its likely next value
        self._foreseen: bytes | None = None
        self.picture, self.text = draw()  # unguarded, so that a failure here fails the cell
        self.screen = ipywidgets.Image(
            format="jpeg", layout={"max_width": "100%", "align_self": "flex-start"}
        )
        self.caption = ipywidgets.HTML().add_class("kmlab-caption")
        self._paint()
        for control in (control for row in rows for control in row):
            control.observe(self._changed, "value")
        boxes = [ipywidgets.HBox(list(map(_holder, row)), layout={"flex_flow": "row wrap"}) for row in rows]
        super().__init__([*boxes, self.screen, self.caption])
        self.add_class("kmlab-live")

    def refresh(self, _change: object = None) -> None:
        """Redraw now or, straight after another redraw, once for all the changes that piled up."""
        self._foreseen = None
        if self._pending or self._drawing:
            return
        if self._idle:
            self._idle.cancel()
        if (wait := self._rested_at - time.monotonic()) > 0:
            self._pending = later(wait, self._redraw)
        if not self._pending:
            self._redraw()

    def on_mouse(self, action: Callable[[str, tuple[float, float], dict[str, Any]], None]) -> None:
        """Call `action(kind, pixel, event)` as the left button goes down, drags and comes up on the picture.

        `kind` is "mousedown", "mousemove" or "mouseup". `pixel` counts from the bottom left, as figures do.
        """
        from ipyevents import Event

        def handle(event: dict[str, Any]) -> None:
            if (event["buttons"] == 1) if event["type"] == "mousemove" else (event["button"] == 0):
                shrunk = event["boundingRectWidth"] / self.picture.bbox.width
                pixel = event["relativeX"] / shrunk, self.picture.bbox.height - event["relativeY"] / shrunk
                with self.showing_errors():
                    action(event["type"], pixel, event)

        watched = ["mousedown", "mousemove", "mouseup"]
        self.mouse = Event(source=self.screen, watched_events=watched, prevent_default_action=True)
        self.mouse.on_dom_event(handle)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Jupyter hides what a callback raises, so put it in the caption."""
        try:
            yield
        except Exception as error:
            self.text = f"{type(error).__name__}: {error}"
            alert = '<b role="alert" style="color: var(--jp-error-color1, red)">{}</b>'
            self.caption.value = alert.format(_plain(self.text))

    def say(self, text: str) -> None:
        """Put plain text under the picture, after the alt text that an Image widget cannot carry."""
        alt = f'<span role="img" aria-label="{html.escape(self.picture.describe())}"></span>'
        self.caption.value = alt + _plain(text)

    def preview(self, control: ipywidgets.Widget, value: Any) -> bytes | None:
        """The picture as a JPEG if the slider had this value, from a view that can tell without harm."""
        return None

    def output(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """One output for every reader: live with a kernel, a still in exports, the caption for nbval."""
        data, metadata = self.picture.bundle(*self.picture.still())
        del data["text/html"]
        return data | self._view(), metadata

    def _changed(self, change: Any) -> None:
        if self._drawing:
            return
        control, heading, self._heading = change.owner, self._heading, None
        if isinstance(control, SLIDERS):
            if self._foreseen and heading == (control, round(change.new, 9)):
                self.screen.value, self._rested_at = self._foreseen, time.monotonic() + REST
            onward = round(change.new + (control.step if change.new > change.old else -control.step), 9)
            self._heading = (control, onward) if control.min <= onward <= control.max else None
        self.refresh()

    def _rest(self) -> None:
        """While the user looks, bring the stills up to date, and draw what one more step would show."""
        for still in self._stills:
            data, metadata = self._still("image/jpeg", bytes(self.screen.value))
            still.update(data, metadata=metadata, raw=True)
        if self._heading and self._took < QUICK:
            with suppress(Exception):  # it will be raised again, and shown, if the slider does go there
                self._foreseen = self.preview(*self._heading)

    def _redraw(self) -> None:
        if self._pending:
            self._pending.cancel()
        self._pending, self._drawing = None, True  # `draw` may adjust controls, which must not recurse
        began = time.monotonic()
        with self.showing_errors():
            try:
                self.picture, self.text = self._draw()
                self._paint()
            except Exception:
                self.screen.layout.display = "none"  # the last picture is not of these settings
                raise
            finally:
                self._drawing, self._rested_at = False, time.monotonic() + REST
                self._took = time.monotonic() - began

    def _paint(self) -> None:
        self.screen.value, self.screen.layout.display = self.picture.jpeg(), None
        self.say(self.text)
        self._idle = later(IDLE, self._rest)

    def _view(self) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {WIDGET_VIEW: view, "text/plain": self.text}

    def _still(self, mime: str, image: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = self.picture.bundle(mime, image)
        caption = f"<p>{_plain(self.text)}</p><p><i>Run the notebook to bring back the controls.</i></p>"
        data["text/html"] = f'<div class="kmlab-still">{ONE_OR_THE_OTHER}{data["text/html"]}{caption}</div>'
        return data, metadata

    def _ipython_display_(self, **_: Any) -> None:
        if self._pending:
            self._redraw()
        if self._idle:
            self._idle.cancel()  # the still is about to be made afresh, and sharper
        if in_jupyterlab():
            display(self._view() | {"text/plain": ""}, raw=True)
            data, metadata = self._still(*self.picture.still())
            self._stills.append(display(data, metadata=metadata, raw=True, display_id=True))
        else:
            data, metadata = self.output()
            display(data, metadata=metadata, raw=True)
