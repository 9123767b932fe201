"""Step through a run of the real solver, half a pass at a time."""

from asyncio import TimerHandle
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from os import environ
from typing import Any, NamedTuple

import ipywidgets
import numpy as np
from numpy.typing import ArrayLike

from kmlab import tutorials
from kmlab.fit import Fit, kmeans
from kmlab.plots.film import named
from kmlab.plots.outcomes import TrialsPicture, describe_rate
from kmlab.plots.points import Stage
from kmlab.plots.run import BEAT, RunPicture
from kmlab.recording import FILM, FILMS_WANTED
from kmlab.seeding import STARTS
from kmlab.trials import Trials, is_wrong, repeat
from kmlab.widgets.live import Live, button, dropdown, later, slider

DEGREES_A_PIXEL, TILT = 0.5, 30.0
Reading = Callable[[ipywidgets.Widget], Any]  # a control's value, now or in a preview


class Run(NamedTuple):
    fit: Fit  # traced
    best: Fit | None  # the best known clustering with as many centres, if it is a fair measure
    remark: str = ""


def judge(fit: Fit, best: Fit | None) -> tuple[str, str]:
    """How a run ended, in a few words and in full."""
    lost = np.flatnonzero(np.isnan(fit.centers[:, 0]))
    if not fit.converged:
        if len(lost) and not np.isnan(fit.steps[-1].start).any():
            return "Stopped: an empty cluster", (
                f"The run stops here: with no points, {named(lost)} can have no mean, "
                "and the centres' shift can never be small."
            )
        return "Not converged", f"The run was stopped at pass {fit.n_iter:,}, and has not converged."
    if best is None:
        return "Converged", "The run has converged."
    known = f"The best known has SSE {min(best.sse, fit.sse):.5g}."
    if not is_wrong(fit, best):
        return "Converged: right", f"The run ends right. {known}"
    reason = f"it has lost {named(lost)}" if len(lost) else "these are not the best clusters"
    return "Converged: wrong", f"The run ends wrong: {reason}. {known}"


class Player(Live):
    """The pass slider and its buttons, under rows of `settings`.

    `solve(picture, read)` is called when a setting changes. `blank()` makes a picture for it to add to.
    """

    def __init__(
        self,
        blank: Callable[[], RunPicture],
        solve: Callable[[Any, Reading], Run],
        settings: Sequence[Sequence[ipywidgets.Widget]],
    ) -> None:
        self._run = picture = blank()
        self._spare, self._solve, self._solved = cache(blank), solve, False
        self._tilt, self._held_at = TILT, (0.0, 0.0)
        self.turn = slider("turn", -60, -180, 180, 10)
        self.fit: Fit = None  # type: ignore[assignment]
        self._next_beat: TimerHandle | None = None
        self.position = slider("pass", 0, 0, 1, 0.5)
        self.position.readout_format = ".1f"
        self.play = ipywidgets.ToggleButton(description="Play", icon="play", layout={"width": "6.5em"})
        self.play.observe(self._toggle, "value")
        back, forward = button("Back", lambda: self.step(-1)), button("Forward", lambda: self.step(1))
        for control in (control for row in settings for control in row):
            control.observe(self.forget, "value")
        transport = [self.position, back, self.play, forward]
        if solid := picture.stage.dims == 3:
            transport.insert(0, self.turn)
        super().__init__(self.compose, [*settings, transport])
        if solid:
            self.on_mouse(self._rotate)

    def forget(self, _change: object = None) -> None:
        """Have the next redraw solve again."""
        self._solved = False

    def step(self, halves: int) -> None:
        self.position.value += halves / 2

    def solve(self) -> None:
        """Bring the run up to date with the settings. A new run is shown at its end."""
        if self._solved:
            return
        fit, best, self._remark = self._solve(self._run, lambda control: control.value)
        self._solved = True
        if fit is not self.fit:
            verdict, self._ending = judge(fit, best)
            self._run.load(fit, verdict)
            self.fit, self.position.max = fit, len(fit.steps)
            self.position.value = len(fit.steps)

    def compose(self) -> tuple[RunPicture, str]:
        self.solve()
        self._run.turn(self._tilt, self.turn.value)
        self._index = round(2 * self.position.value)
        self._run.show_frame(self._index)
        ending = self._ending * (self.position.value == self.position.max)
        return self._run, " ".join(filter(None, [f"{self._run.film[self._index]}.", ending, self._remark]))

    def preview(self, control: ipywidgets.Widget, value: float) -> bytes | None:
        def read(each: ipywidgets.Widget) -> Any:
            return value if each is control else each.value

        if control is self.position:
            self._run.show_frame(round(2 * value))
            image = self._run.jpeg()
            self._run.show_frame(self._index)
            return image
        spare = self._spare()
        fit, best, _ = self._solve(spare, read)
        spare.load(fit, judge(fit, best)[0])
        spare.turn(self._tilt, read(self.turn))
        spare.show_frame(self._index if control is self.turn else len(spare.film) - 1)
        return spare.jpeg()

    def output(self) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = super().output()
        if environ.get(FILMS_WANTED):
            caption = (
                f"{self._ending} {self._remark}"  # of the whole run, as it stays while the frames change
            )
            data |= {FILM: self._run.offline_player(), "text/plain": caption}
            self._run.show_frame(self._index)
        return data, metadata

    def _rotate(self, kind: str, pixel: tuple[float, float], _event: object) -> None:
        across, up = DEGREES_A_PIXEL * np.subtract(pixel, self._held_at)
        self._held_at = pixel
        if kind == "mousemove":
            self._tilt = np.clip(self._tilt - up, -90, 90)
            self.turn.value = round(self.turn.value - across + 180) % 360 - 180
            self.refresh()

    def _toggle(self, _change: object) -> None:
        self.play.description, self.play.icon = ("Pause", "pause") if self.play.value else ("Play", "play")
        if self._next_beat:
            self._next_beat.cancel()
        if self.play.value:
            if self.position.value == self.position.max:
                self.position.value = 0
            self._next_beat = later(BEAT, self._beat)

    def _beat(self) -> None:
        """The kernel keeps time, and counts from the end of each redraw, so play cannot run ahead."""
        self.step(1)
        self._next_beat = later(BEAT, self._beat)
        self.play.value = self.position.value < self.position.max


def describe(fit: Fit) -> str:
    sizes = replace(fit, labels=fit.steps[-1].labels).sizes  # as pictured, even if the run was cut short
    return f"Sizes at the end: {', '.join(map(str, sizes))}."


def settings(k: int, seed: int, init: str) -> list[ipywidgets.Widget]:
    return [slider("k", k, 1, 10), slider("seed", seed, 0, 99), dropdown("start", init, STARTS)]


def player(
    X: ArrayLike,
    k: int,
    seed: int = 0,
    init: str = "box",
    recipe: Callable[..., Fit] = tutorials.bounding_box,
    remark: Callable[[Fit], str] = describe,
) -> Player:
    """Sliders over `recipe(X, k, init=init, seed=seed)`, which must give a traced fit."""
    controls = clusters, luck, start = settings(k, seed, init)
    stage, best = Stage(X), cache(lambda k: kmeans(X, k, progress=False))

    def solve(_picture: RunPicture, read: Reading) -> Run:
        try:
            fit = recipe(X, read(clusters), init=read(start), seed=read(luck))
        except tutorials.EmptyCluster as error:
            fit = error.fit
        # A recipe that weighs rows or sets some aside has another aim than the plain SSE.
        plain = np.isclose(np.square(stage.X - fit.centers[fit.labels]).sum(), fit.sse, rtol=1e-4, atol=0)
        return Run(fit, best(len(fit.centers)) if plain else None, remark(fit))

    view = Player(lambda: RunPicture(stage), solve, [controls])
    view.position.value = 0
    return view


def replay(X: ArrayLike, k: int, runs: int = 50, seed: int = 0, init: str = "box") -> Player:
    """Sliders over a batch of runs, any one of which can be picked and played."""
    controls = clusters, luck, start = settings(k, seed, init)
    count, run = slider("runs", runs, 10, 1000, 10), slider("show run", 0, 0, runs - 1)
    count.observe(lambda _: setattr(run, "max", count.value - 1), "value")
    stage = Stage(X)

    @lru_cache(maxsize=2)  # the batch on show, and the one in preview
    def batch(k: int, runs: int, init: str, seed: int) -> Trials:
        return repeat(X, k, runs=runs, init=init, seed=seed)

    def solve(picture: TrialsPicture, read: Reading) -> Run:
        trials, shown = batch(read(clusters), read(count), read(start), read(luck)), read(run)
        picture.show_trials(trials, shown)
        return Run(trials.replay(shown), trials.best, f"This is run {shown}. {describe_rate(trials)}.")

    def next_wrong() -> None:
        with view.showing_errors():
            wrong = batch(clusters.value, count.value, start.value, luck.value).wrong.nonzero()[0].tolist()
            run.value = min(wrong, key=lambda other: (other <= run.value, other), default=run.value)

    rows = [controls, [count, run, button("Next wrong run", next_wrong)]]
    view = Player(lambda: TrialsPicture(stage), solve, rows)
    return view
