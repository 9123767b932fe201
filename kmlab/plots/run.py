"""A run of k-means as a film: two frames for each step of the solver's trace."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from kmlab.fit import Fit
from kmlab.plots.points import Stage, require_match
from kmlab.plots.style import GREY, INK, Picture, styled


@dataclass(frozen=True)
class Frame:
    name: str
    event: str
    labels: np.ndarray | None
    path: tuple[np.ndarray, ...]  # where the centres have been, ending with where they are
    sse: float = np.nan  # unknown halfway through a move of the search, or a pass with weights

    @property
    def score(self) -> str:
        return f"SSE {self.sse:.5g}" if np.isfinite(self.sse) else ""

    def __str__(self) -> str:
        return f"{self.name}: {self.event}" + (self.score and f". {self.score}")


def frames(X: np.ndarray, fit: Fit) -> list[Frame]:
    """The start of a traced run on X, then each step in two halves."""
    if not fit.steps:
        raise ValueError("this fit has no steps to show: make it with trace=True")
    film = [Frame("Start", "the centres are placed", None, (fit.steps[0].start,))]
    weighted = not np.isclose(_sse(X, fit.labels, fit.centers), fit.sse, rtol=1e-4, atol=0)
    for number, step in enumerate(fit.steps, 1):
        last = film[-1]
        changed = len(X) if last.labels is None else int(np.count_nonzero(step.labels != last.labels))
        points = {0: "no point changes", 1: "1 point changes"}.get(changed, f"{changed:,} points change")
        if step.kind == "lloyd":
            path = (*last.path[:-1], step.start)
            # Moving a centre to its mean lowers the SSE by the cluster's size times the move squared.
            sizes = np.bincount(step.labels + 1, minlength=len(step.start) + 1)[1:]
            gain = np.nan if weighted else np.nansum(sizes[:, None] * np.square(step.centers - step.start))
            event = "every point joins a centre" if number == 1 else f"{points} cluster"
            film.append(Frame(f"Pass {number}, assign", event, step.labels, path, step.sse + gain))
            name, event = f"Pass {number}, update", "each centre moves to its mean"
        elif step.kind == "relocate":
            path = (last.path[-1], step.start)
            film.append(Frame("Search", "a centre jumps", last.labels, path))
            name, event = "Search", "the clusters settle"
        else:
            path = last.path[-1:]
            film.append(Frame("Polish", f"{points} cluster", step.labels, path))
            name, event = "Polish", "the centres follow"
        film.append(Frame(name, event, step.labels, (*path, step.centers), step.sse))
    return film


def _sse(X: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> float:
    require_match(X, labels, centers)
    return np.square(X - centers.take(labels, axis=0)).sum(where=labels[:, None] >= 0)


class RunPicture(Picture):
    """One frame beside the SSE curve. Between frames only what moves is drawn again, which makes it quick."""

    @styled()
    def __init__(self, stage: Stage, height: float = 4.35) -> None:
        super().__init__(8, height, layout="none")
        self.stage = stage
        self.plane = stage.add_axes(self)
        self.curve = self.add_subplot(xlabel="pass", ylabel="SSE")
        self.curve.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        self.curve.yaxis.set_major_locator(MaxNLocator(4))
        self.curve.yaxis.set_major_formatter("{x:.5g}")
        self.place(self.plane, *((0.5, 0.45, 3.45, 3.45) if stage.dims == 2 else (0.1, 0.1, 3.9, 3.9)))
        self.place(self.curve, 4.85, 0.45, 3, 3.45)
        self.headline = self.text(0.0625, 1 - 0.24 / height, "", fontsize=11)
        self.whole_curve = self.curve.plot([], [], color=GREY, linewidth=1, linestyle=":")[0]
        self.moving: list[Artist] = []
        self._backdrop: tuple[RendererAgg, Any] | None = None

    def place(self, ax: Any, *inches: float) -> None:
        """Put axes at (left, bottom, width, height)."""
        ax.set_position(np.divide(inches, np.tile(self.get_size_inches(), 2)))

    def load(self, fit: Fit) -> None:
        self.film = film = frames(self.stage.X, fit)
        self._backdrop = None
        self._sse = np.array([(i / 2, frame.sse) for i, frame in enumerate(film) if np.isfinite(frame.sse)])
        self.whole_curve.set_data(*self._sse.T)
        self.curve.set(xlim=(0, len(film) * 0.52), ylim=(0, 1.08 * self._sse[:, 1].max() or 1))

    @styled()
    def show_frame(self, index: int) -> None:
        for artist in self.moving:
            artist.remove()
        frame, so_far = self.film[index], self._sse[self._sse[:, 0] <= index / 2]
        self.headline.set_text(str(frame))
        self.moving = self.stage.draw(self.plane, frame.labels, frame.path)
        self.moving += self.curve.plot(*so_far.T, "o-", color=INK, markersize=3.5, linewidth=1.4)

    def draw(self, renderer: Any) -> None:
        if self.stage.dims == 3 or not isinstance(renderer, RendererAgg):
            return super().draw(renderer)
        moving = sorted([*self.moving, self.headline], key=Artist.get_zorder)
        if self._backdrop is None or self._backdrop[0] is not renderer:  # a new size has a new renderer
            for artist in moving:
                artist.set_visible(False)
            super().draw(renderer)
            self._backdrop = renderer, renderer.copy_from_bbox(self.bbox)
        renderer.restore_region(self._backdrop[1])
        for artist in moving:
            artist.set_visible(True)
            artist.draw(renderer)


def run_picture(X: ArrayLike, fit: Fit) -> RunPicture:
    """Where a traced run ended, with the centres' paths and the falling SSE."""
    picture = RunPicture(Stage(X, around=[step.start for step in fit.steps[:1]]))
    picture.load(fit)
    picture.show_frame(len(picture.film) - 1)
    return picture


def save_gif(X: ArrayLike, fit: Fit, path: str | Path, seconds: float = 0.6) -> None:
    """Save a traced run as an animated GIF that shows each half-step for `seconds`."""
    picture, images = run_picture(X, fit), []
    for index in range(len(picture.film)):
        picture.show_frame(index)
        images.append(picture.palette_image())
    durations = [1000 * seconds] * (len(images) - 1) + [4000 * seconds]
    gif = io.BytesIO()  # a failure then leaves no half-written file
    images[0].save(gif, "gif", save_all=True, append_images=images[1:], duration=durations, loop=0)
    Path(path).write_bytes(gif.getvalue())
