"""Place the points and the starting centres by hand, and see where every other start would lead."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kmlab import seeding, tutorials
from kmlab.fit import Fit, kmeans
from kmlab.plots.outcomes import MapPicture
from kmlab.plots.points import Stage, sample
from kmlab.trials import outcome_map
from kmlab.widgets.live import button, dropdown, slider
from kmlab.widgets.playback import Player

REACH = 0.04  # how near a click must be to grab a centre, as a share of the picture's width
MAP_POINTS, MAP_WORK = 1000, 3_000_000  # the most points, and points times runs, that a map may cost


class Playground(Player):
    """Tutorial 1's k-means on any of `datasets`, with a `start` and points `X` that you can edit."""

    X: np.ndarray
    start: np.ndarray

    def __init__(self, datasets: Mapping[str, ArrayLike], k: int = 4, seed: int = 0) -> None:
        self._datasets = {name: _flat(X) for name, X in datasets.items()}
        self.dataset = dropdown("data", next(iter(datasets)), datasets)
        self.k, self.seed = slider("k", k, 1, 10), slider("seed", seed, 0, 99)
        self.selected = slider("centre", 0, 0, k - 1)
        self.across, self.up = slider("left-right", 0, 0, 100), slider("down-up", 0, 0, 100)
        self._made_from: dict[Callable[[], None], object] = {}
        self._dragging = self._rescuing = False
        self._board = MapPicture(Stage(self._datasets[self.dataset.value]))
        for axis, control in enumerate([self.across, self.up]):
            control.observe(lambda change, axis=axis: self._nudge(axis, change.new), "value")
        buttons = [button("Rescue with the search", self.rescue), button("Reset", self.reset)]
        rows = [[self.dataset, self.k, self.seed], [self.selected, self.across, self.up], buttons]
        super().__init__(self._board, self._play_out, rows, mouse=True)
        for event in "button_press_event", "motion_notify_event", "button_release_event":
            self.screen.mpl_connect(event, self._on_mouse)

    def move(self, centre: int, place: ArrayLike) -> None:
        """Start `centre` from `place`, and select it."""
        self.start[centre] = place
        self.selected.value = centre
        self._edited()

    def add(self, point: ArrayLike) -> None:
        self.X = np.vstack([self.X, np.asarray(point)])
        self._board.stage.hold(self.X)
        self._edited()

    def reset(self) -> None:
        """Go back to the data set's own points and the seed's start."""
        self._made_from.clear()
        self._edited()

    def rescue(self) -> None:
        """Let the search go on from where the run is stuck, and play what it does."""
        with self.showing_errors():
            self._rescuing = True
            self.forget()
            self.solve()
            self.position.value = self._stuck_at
            self.play.value = self.position.value < self.position.max
            self.refresh()

    def compose(self) -> tuple[MapPicture, str]:
        _, caption = super().compose()
        self._board.show_starts(self.start, self.selected.value)
        return self._board, caption

    def _edited(self) -> None:
        self.forget()
        self.refresh()

    def _update(self, action: Callable[[], None], *inputs: object) -> None:
        """Do `action` again if its inputs have changed since it last succeeded."""
        if self._made_from.get(action) != inputs:
            action()
            self._made_from[action] = inputs

    def _play_out(self) -> tuple[Fit, str]:
        rescuing, self._rescuing = self._rescuing, False
        self._update(self._take_points, self.dataset.value)
        self._update(self._take_start, self.dataset.value, self.k.value, self.seed.value)
        stage, centre = self._board.stage, self.selected.value
        self._percent = np.rint(100 * (self.start[centre] - stage.low) / stage.span)
        self.across.value, self.up.value = self._percent
        others = np.delete(self.start, centre, axis=0).tolist()
        self._update(self._draw_map, self.dataset.value, len(self.X), centre, others)

        fit = tutorials.bounding_box(self.X, len(self.start), init=self.start.copy())
        x, y = self.start[centre]
        remark = f"{len(self.X):,} points. Centre {centre} starts at ({x:.3g}, {y:.3g})."
        self._stuck_at = len(fit.steps)
        if not rescuing:
            return fit, remark
        ends = np.where(np.isnan(fit.centers), self.start, fit.centers)
        best = kmeans(self.X, len(ends), init=ends, trace=True, progress=False)
        gains = tuple(step for step in best.steps if step.sse < fit.sse * (1 - 1e-9))
        if not gains:
            return fit, f"{remark} The search finds nothing better."
        remark += f" The search takes the SSE from {fit.sse:.5g} to {best.sse:.5g}."
        return replace(best, steps=fit.steps + gains), remark

    def _take_points(self) -> None:
        self.X = self._datasets[self.dataset.value]
        self._board.stage = Stage(self.X)

    def _take_start(self) -> None:
        self.start = np.array(seeding.start(self.X, self.k.value, "box", self.seed.value))
        self.selected.max = self.k.value - 1

    def _draw_map(self) -> None:
        stage, centre = self._board.stage, self.selected.value
        points = self.X[sample(len(self.X), MAP_POINTS)]
        side = min(100, int(np.sqrt(MAP_WORK / len(points))))
        xs, ys = (stage.low + (np.arange(side)[:, None] + 0.5) / side * stage.span).T
        self.outcomes = outcome_map(points, self.start, centre, xs, ys)
        title = f"If centre {centre} began here: {self.outcomes.rate:.1%} wrong (hatched)"
        self._board.show_map(self.outcomes, title, len(points))

    def _nudge(self, axis: int, percent: int) -> None:
        if percent != self._percent[axis]:  # else the slider is only following the centre
            stage = self._board.stage
            self.start[self.selected.value, axis] = stage.low[axis] + percent / 100 * stage.span[axis]

    def _on_mouse(self, event: Any) -> None:
        self._dragging &= event.name == "button_release_event" or bool(event.buttons)
        if event.inaxes not in (self._board.plane, self._board.map):
            return
        place = np.array([event.xdata, event.ydata])
        with self.showing_errors():
            if event.name == "button_press_event" and event.button == 1:
                distances = np.linalg.norm((self.start - place) / self._board.stage.span, axis=1)
                self._dragging = distances.min() < REACH or event.inaxes is self._board.map
                if distances.min() < REACH:
                    self.selected.value = int(distances.argmin())
                elif not self._dragging:
                    self.add(place)
            elif self._dragging:
                self.move(self.selected.value, place)
                self._dragging = event.name == "motion_notify_event"


def _flat(X: ArrayLike) -> np.ndarray:
    """Two columns to play on: the data's own, or its principal components."""
    stage = Stage(X, dims=2)
    return stage.project(stage.X)
