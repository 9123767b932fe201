"""A run of k-means in pictures: one frame beside the SSE curve, a GIF, or a player that needs no kernel."""

import html
import io
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from kmlab.plots.colors import GREY, INK
from kmlab.plots.film import frames
from kmlab.plots.flipbook import Flipbook
from kmlab.plots.points import Stage, add_line, require_match
from kmlab.plots.style import styled
from kmlab.result import Fit

BEAT = 0.6  # seconds for which a frame is shown in play
PAGE_FRAMES, GIF_FRAMES = 60, 400  # a longer run skips to its end
# matplotlib's player fetches a font for its buttons' symbols. These stand in for it.
SYMBOLS = r"""<style>
.animation img { max-width: 100% }  .animation .anim-slider { max-width: 90% }  .fa { font-style: normal }
.fa-minus::before { content: "\2212" }  .fa-plus::before { content: "+" }  .fa-pause::before { content: "II" }
.fa-play::before { content: "\25BA" }  .fa-flip-horizontal::before { content: "\25C4" }
.fa-step-backward::before { content: "\2039" }  .fa-step-forward::before { content: "\203A" }
.fa-fast-backward::before { content: "\AB" }  .fa-fast-forward::before { content: "\BB" }
</style>"""


class RunPicture(Flipbook):
    """One frame of a run beside its SSE curve."""

    @styled()
    def __init__(self, stage: Stage, height: float = 4.35) -> None:
        super().__init__(8, height)
        self.stage = stage
        self.plane = stage.add_axes(self)
        self.curve = self.add_subplot(xlabel="pass", ylabel="SSE")
        self.place(self.plane, *((0.5, 0.45, 3.45, 3.45) if stage.dims == 2 else (0.1, 0.1, 3.9, 3.9)))
        self.place(self.curve, 4.85, 0.45, 3, 3.35)
        self.curve.set(xticks=[], yticks=[])  # each run labels its own few, which is far quicker
        self.curve.xaxis.labelpad, self.curve.yaxis.labelpad = 18, 42
        self.layers = {"view": [self.plane] if stage.dims == 3 else [], "run": []}

    @styled()
    def load(self, fit: Fit, verdict: str = "") -> None:
        """Take up a traced run. The `verdict` is shown with its last frame."""
        require_match(self.stage.X, fit.labels, fit.centers)
        self.film, self.verdict = frames(fit), verdict
        self._regions = self.stage.keeps_to_nearest(fit)
        self._sse = np.array([(index / 2, frame.sse) for index, frame in enumerate(self.film)])
        self._sse = self._sse[np.isfinite(self._sse[:, 1])]
        self._scale_curve(len(fit.steps), self._sse[:, 1].max(initial=0) or 1)

    def _scale_curve(self, passes: int, highest: float) -> None:
        curve = self.curve
        curve.set_xlim(0, 1.04 * passes + 0.2)
        curve.set_ylim(0, 1.08 * highest)
        across = [x for x in MaxNLocator(5, integer=True).tick_values(0, passes) if 0 < x <= passes]
        up = [y for y in MaxNLocator(4, steps=[1, 2, 3, 5]).tick_values(0, highest) if y <= 1.08 * highest]
        self.replace(
            "run",
            add_line(curve, self._sse, color=GREY, linewidth=1, linestyle=":"),
            *(curve.text(x, -0.03 * highest, f"{x:g}", ha="center", va="top") for x in across),
            *(curve.text(-0.02 * passes, y, f"{y:.5g}", ha="right", va="center") for y in up),
        )

    def turn(self, elevation: float, azimuth: float) -> None:
        if self.stage.dims == 3 and (elevation, azimuth) != (self.plane.elev, self.plane.azim):
            self.plane.view_init(elevation, azimuth)
            self.changed("view")

    @styled()
    def show_frame(self, index: int) -> None:
        self.wipe()
        frame, so_far = self.film[index], self._sse[self._sse[:, 0] <= index / 2]
        self.alt = f"{len(self.stage.X):,} points and their centres, beside a chart of the SSE. {frame}"
        self.moving += self.stage.draw(self.plane, frame.labels, frame.path, regions=self._regions)
        top = 1 - 0.24 / self.get_figheight()
        self.moving += [
            add_line(self.curve, so_far, marker="o", color=INK, markersize=3.5, linewidth=1.4),
            self.text(0.0625, top, f"{frame.name}: {frame.event}", size=10.5),
            self.text(0.98, top, frame.score, size=10.5, ha="right"),
        ]
        if self.verdict and frame is self.film[-1]:
            corner: dict[str, Any] = {"ha": "right", "va": "bottom", "transform": self.curve.transAxes}
            self.moving.append(self.curve.text(1, 1, self.verdict, size=10, **corner))

    def play(self, most: int) -> Iterator[None]:
        """Show each frame in turn or, if they are more than `most`, the first ones and the last."""
        for index in [*range(min(most, len(self.film)) - 1), len(self.film) - 1]:
            self.show_frame(index)
            yield

    def offline_player(self) -> str:
        """The run as HTML that plays without a kernel or a network."""
        from matplotlib.animation import HTMLWriter

        writer = HTMLWriter(fps=1 / BEAT, embed_frames=True, default_mode="once")  # type: ignore[arg-type]
        writer.frame_format = "jpeg"
        with tempfile.TemporaryDirectory() as folder:
            with writer.saving(self, path := Path(folder, "film.html"), self.dpi):
                for _ in self.play(PAGE_FRAMES):
                    writer.grab_frame(pil_kwargs={"quality": 85, "subsampling": 0})
            player = re.sub("<link [^>]*>", lambda _: SYMBOLS, path.read_text(encoding="utf-8"))
        return player.replace("<img ", f'<img alt="The run, frame by frame. {html.escape(self.alt)}" ')


def run_picture(X: ArrayLike, fit: Fit) -> RunPicture:
    """Where a traced run ended, with the centres' paths and the SSE."""
    picture = RunPicture(Stage(X, around=[step.start for step in fit.steps[:1]]))
    picture.load(fit, "Converged" if fit.converged else "Not converged")
    picture.show_frame(len(picture.film) - 1)
    return picture


def save_gif(X: ArrayLike, fit: Fit, path: str | Path, seconds: float = BEAT) -> None:
    """Save a traced run as an animated GIF that shows each half-step for `seconds`."""
    picture = run_picture(X, fit)
    images = [picture.palette_image() for _ in picture.play(GIF_FRAMES)]
    durations = [1000 * seconds] * (len(images) - 1) + [4000 * seconds]
    gif = io.BytesIO()  # a failure then leaves no half-written file
    images[0].save(gif, "gif", save_all=True, append_images=images[1:], duration=durations, loop=0)
    Path(path).write_bytes(gif.getvalue())
