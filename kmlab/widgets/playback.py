"""Step through a run of the real solver, half a pass at a time."""

import time
from asyncio import TimerHandle
from collections.abc import Callable, Sequence
from functools import lru_cache

import ipywidgets
from numpy.typing import ArrayLike

from kmlab import tutorials
from kmlab.fit import Fit
from kmlab.plots.outcomes import TrialsPicture, describe_rate
from kmlab.plots.points import Stage
from kmlab.plots.run import RunPicture
from kmlab.seeding import STARTS
from kmlab.trials import Trials, repeat
from kmlab.widgets.live import Live, button, dropdown, later, slider

BEAT = 0.6  # seconds for which a frame is shown in play
IDLE = 0.1  # seconds without a redraw after which the kernel has time to spare


class Player(Live):
    """The pass slider and its buttons, under rows of `settings`.

    `solve()` gives a traced fit and a sentence about it. It is called again only when a setting changes.
    """

    def __init__(
        self,
        picture: RunPicture,
        solve: Callable[[], tuple[Fit, str]],
        settings: Sequence[Sequence[ipywidgets.Widget]],
        mouse: bool = False,
    ) -> None:
        self._run, self._solve, self._solved = picture, solve, False
        self._ready: dict[int, bytes] = {}
        self._next_beat: TimerHandle | None = None
        self.position = slider("pass", 0, 0, 1, 0.5)
        self.position.readout_format = ".1f"
        self.play = ipywidgets.ToggleButton(description="Play", icon="play", layout={"width": "6.5em"})
        self.play.observe(self._toggle, "value")
        back, forward = button("Back", lambda: self.step(-1)), button("Forward", lambda: self.step(1))
        for control in (control for row in settings for control in row):
            control.observe(self.forget, "value")
        transport = [self.position, back, self.play, forward]
        if picture.stage.dims == 3:
            turn = slider("turn", int(picture.plane.azim), -180, 180, 10)  # the keyboard's way to rotate
            turn.observe(lambda _: picture.plane.view_init(picture.plane.elev, turn.value), "value")
            transport.insert(0, turn)
        super().__init__(self.compose, [*settings, transport], mouse or picture.stage.dims == 3)

    def forget(self, _change: object = None) -> None:
        """Have the next redraw solve again."""
        self._solved = False

    def step(self, halves: int) -> None:
        self.position.value += halves / 2

    def solve(self) -> None:
        """Bring the run up to date with the settings. A new run is shown at its end."""
        if not self._solved:
            self.fit, self._remark = self._solve()
            self._run.load(self.fit)
            self._solved, self._ready = True, {}
            self.position.max = len(self.fit.steps)
            self.position.value = len(self.fit.steps)

    def compose(self) -> tuple[RunPicture, str]:
        self.solve()
        self._index = round(2 * self.position.value)
        self._run.show_frame(self._index)
        return self._run, f"{self._run.film[self._index]}. {self._remark}"

    def encode(self) -> bytes:
        later(IDLE, self._look_ahead)
        return self._ready.get(self._index) or super().encode()

    def _look_ahead(self) -> None:
        """While the user looks at one frame, prepare the two that a key press can lead to."""
        if time.monotonic() < self._rested_at + IDLE / 2:  # a later redraw came, and will ask again
            return
        self._ready = {}
        for index in {self._index - 1, self._index + 1} & set(range(len(self._run.film))):
            self._run.show_frame(index)
            self._ready[index] = super().encode()
        self._run.show_frame(self._index)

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
    return f"Sizes at the end: {', '.join(map(str, fit.sizes))}."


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

    def solve() -> tuple[Fit, str]:
        fit = recipe(X, clusters.value, init=start.value, seed=luck.value)
        return fit, remark(fit)

    view = Player(RunPicture(Stage(X)), solve, [controls])
    view.position.value = 1
    return view


def replay(X: ArrayLike, k: int, runs: int = 50, seed: int = 0, init: str = "box") -> Player:
    """Sliders over a batch of runs, any one of which can be picked and played."""
    controls = clusters, luck, start = settings(k, seed, init)
    count, run = slider("runs", runs, 10, 1000, 10), slider("show run", 0, 0, runs - 1)
    picture = TrialsPicture(Stage(X))

    @lru_cache(maxsize=1)
    def batch(k: int, runs: int, init: str, seed: int) -> Trials:
        return repeat(X, k, runs=runs, init=init, seed=seed)

    def current() -> Trials:
        return batch(clusters.value, count.value, start.value, luck.value)

    def solve() -> tuple[Fit, str]:
        trials, run.max = current(), count.value - 1
        picture.show_trials(trials, run.value)
        verdict = "wrong" if trials.wrong[run.value] else "right"
        return trials.replay(run.value), f"Run {run.value} is {verdict}. {describe_rate(trials)}."

    def next_wrong() -> None:
        with view.showing_errors():
            wrong = current().wrong.nonzero()[0].tolist()
            run.value = min(wrong, key=lambda other: (other <= run.value, other), default=run.value)

    view = Player(picture, solve, [controls, [count, run, button("Next wrong run", next_wrong)]])
    return view
