"""Place the points and the starting centres by hand, and see where every other start would lead."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kmlab import seeding, tutorials
from kmlab.fit import kmeans
from kmlab.plots.outcomes import MapPicture, percent
from kmlab.plots.points import Stage, flat, sample
from kmlab.trials import outcome_map, revived
from kmlab.widgets.live import button, dropdown, slider
from kmlab.widgets.playback import Player, Run

REACH = 0.04  # how near a click must be to grab a centre, as a share of the picture's width
DOUBLE_CLICK = 500  # milliseconds within which a second click on one spot is part of the first
MAP_POINTS, MAP_WORK = 1000, 3_000_000  # the most points, and points times runs, that a map may cost


class Playground(Player):
    """Tutorial 1's k-means on any of `datasets`, with a `start` and points `X` that you can edit.

    It opens on the first data set, from the given `start` or else the seed's.
    """

    def __init__(
        self, datasets: Mapping[str, ArrayLike], k: int = 4, seed: int = 0, start: ArrayLike | None = None
    ) -> None:
        self._datasets = {name: flat(X) for name, X in datasets.items()}
        self.dataset = dropdown("data", next(iter(datasets)), datasets)
        self.k, self.seed = slider("k", k, 1, 10), slider("seed", seed, 0, 99)
        self.selected = slider("centre", 0, 0, k - 1)
        self.across, self.up = slider("left-right", 0, 0, 100), slider("down-up", 0, 0, 100)
        self._made_from: dict[Callable[[], None], object] = {}
        self._dragging, self._last_click = False, (-np.inf, np.zeros(2))
        self._given = start
        self._rings = self._first_rings = np.empty((0, 2))
        self._board = MapPicture(Stage(self._datasets[self.dataset.value]))
        for axis, control in enumerate([self.across, self.up]):
            control.observe(lambda change, axis=axis: self._nudge(axis, change.new), "value")
        actions = {"Rescue with the search": self.rescue, "Reset": self.reset, "Save the picture": self.save}
        rows = [[self.dataset, self.k, self.seed], [self.selected, self.across, self.up]]
        rows.append([button(*each) for each in actions.items()])
        super().__init__(lambda: self._board, lambda *_: self._play_out(), rows)
        self.on_mouse(self._on_mouse)

    @property
    def X(self) -> np.ndarray:
        return self._board.stage.X

    @property
    def start(self) -> np.ndarray:
        return self._rings[: self.k.value]

    def move(self, centre: int, place: ArrayLike) -> None:
        """Start `centre` from `place`, and select it."""
        self.start[centre] = place
        self.selected.value = centre
        self._edited()

    def add(self, point: ArrayLike) -> None:
        self._board.stage.hold(np.vstack([self.X, np.asarray(point)]))
        self._edited()

    def remove(self, row: int) -> None:
        X = np.delete(self.X, row, axis=0)
        if len(np.unique(X, axis=0)) < self.k.value:
            raise ValueError(f"that would leave too few points for {self.k.value} centres")
        self._board.stage.hold(X)
        self._edited()

    def reset(self) -> None:
        """Go back to what was shown when these data and this seed were chosen."""
        self._board.stage.hold(self._datasets[self.dataset.value])
        self._made_from.pop(self._run_plain, None)
        self._rings = self._first_rings.copy()
        self.k.value = len(self._rings)
        self._edited()

    def rescue(self) -> None:
        """Let the search go on from where the run is stuck, and play what it does."""
        with self.showing_errors():
            self.solve()
            stuck = self._stuck
            best = kmeans(self.X, self.k.value, revived(self.X, stuck.centers), trace=True, progress=False)
            gains = tuple(step for step in best.steps if step.sse < stuck.sse * (1 - 1e-9))
            self._shown, self._rescue = stuck, " The search finds nothing better."
            if gains:
                self._shown = replace(best, steps=stuck.steps + gains, n_iter=stuck.n_iter + len(gains))
                self._rescue = f" The search takes the SSE from {stuck.sse:.5g} to {best.sse:.5g}."
            self.forget()
            self.solve()
            self.position.value = stuck.n_iter
            self.play.value = bool(gains)
            self.refresh()

    def save(self) -> None:
        """Write the picture on show to the first of playground-1.png, playground-2.png, ... that is free."""
        with self.showing_errors():
            path = next(path for n in count(1) if not (path := Path(f"playground-{n}.png")).exists())
            self.picture.savefig(path, dpi=200)
            self.say(f"Wrote {path.resolve()}")

    def preview(self, control: Any, value: float) -> bytes | None:
        """The other controls edit the board, which cannot be done on trial."""
        return super().preview(control, value) if control is self.position else None

    def _edited(self) -> None:
        self.forget()
        self.refresh()

    def _update(self, action: Callable[[], None], *inputs: object) -> None:
        """Do `action` again if its inputs have changed since it last succeeded."""
        if self._made_from.get(action) != inputs:
            action()
            self._made_from[action] = inputs

    def _play_out(self) -> Run:
        self._update(self._take_points, self.dataset.value)
        self._update(self._take_start, self.dataset.value, self.seed.value)
        if self.k.value > len(self._rings):  # those already placed stay, even through a spell at a lower k
            self._rings = np.vstack([self._rings, self._random_start()[len(self._rings) :]])
        self.selected.max = self.k.value - 1
        stage, centre, points = self._board.stage, self.selected.value, self.X.tobytes()
        self._board.start, self._board.selected = self.start, centre
        self._percent = np.rint(100 * (self.start[centre] - stage.low) / stage.span)
        self.across.value, self.up.value = self._percent
        self._update(self._find_best, points, self.k.value)
        self._update(self._draw_map, points, centre, np.delete(self.start, centre, axis=0).tolist())
        self._update(self._run_plain, points, self.start.tolist())
        x, y = self.start[centre]
        remark = f"{len(self.X):,} points. Centre {centre} starts at ({x:.3g}, {y:.3g}).{self._rescue}"
        return Run(self._shown, self._best, remark)

    def _take_points(self) -> None:
        self._board.show_stage(Stage(self._datasets[self.dataset.value]))

    def _take_start(self) -> None:
        given, self._given = self._given, None
        self._rings = self._random_start() if given is None else seeding.start(self.X, self.k.value, given)
        self._first_rings = self._rings.copy()

    def _random_start(self) -> np.ndarray:
        return seeding.start(self.X, self.k.value, "box", self.seed.value)

    def _find_best(self) -> None:
        self._best = kmeans(self.X, self.k.value, progress=False)

    def _run_plain(self) -> None:
        self._shown = self._stuck = tutorials.bounding_box(self.X, self.k.value, self.start.copy())
        self._rescue = ""

    def _draw_map(self) -> None:
        stage, centre = self._board.stage, self.selected.value
        points = self.X[sample(len(self.X), MAP_POINTS)]
        side = min(100, int(np.sqrt(MAP_WORK / len(points))))
        xs, ys = (stage.low + (np.arange(side)[:, None] + 0.5) / side * stage.span).T
        self.outcomes = outcome_map(points, self.start, centre, xs, ys)
        title = f"If centre {centre} began here: {percent(self.outcomes.rate)} wrong (hatched)"
        self._board.show_map(self.outcomes, title)

    def _nudge(self, axis: int, value: int) -> None:
        if value != self._percent[axis]:  # else the slider is only following the centre
            stage = self._board.stage
            self.start[self.selected.value, axis] = stage.low[axis] + value / 100 * stage.span[axis]

    def _on_mouse(self, kind: str, pixel: tuple[float, float], event: dict[str, Any]) -> None:
        dragging, self._dragging = self._dragging, self._dragging and kind == "mousemove"
        for ax in self._board.plane, self._board.map:
            if ax.bbox.contains(*pixel):
                place = ax.transData.inverted().transform(pixel)
                if kind == "mousedown":
                    self._pressed_at = pixel
                    self._press(place, ax is self._board.map, event)
                elif dragging and pixel != self._pressed_at:  # a click only chooses a ring
                    self.move(self.selected.value, place)

    def _press(self, place: np.ndarray, on_map: bool, event: dict[str, Any]) -> None:
        (then, there), self._last_click = self._last_click, (event["timeStamp"], place)
        if (
            event["timeStamp"] - then < DOUBLE_CLICK
            and self._within_reach(there[None], place, REACH / 4) == 0
        ):
            return
        if event["shiftKey"]:
            if (row := self._within_reach(self.X, place)) is not None:
                self.remove(row)
        elif (centre := self._within_reach(self.start, place)) is not None:
            self.selected.value, self._dragging = centre, True
        elif on_map:
            self._dragging = True
            self.move(self.selected.value, place)
        else:
            self.add(place)

    def _within_reach(self, places: np.ndarray, place: np.ndarray, reach: float = REACH) -> int | None:
        """Which of the places a click at `place` means, if any."""
        distances = np.linalg.norm((places - place) / self._board.stage.span, axis=1)
        return int(distances.argmin()) if distances.min() < reach else None
