import asyncio

import numpy as np
import pytest
from matplotlib.backend_bases import MouseEvent
from sklearn.cluster import AgglomerativeClustering

import kmlab
from kmlab import shapes, widgets
from kmlab.plots import Picture
from kmlab.tutorials import bounding_box
from kmlab.widgets import playback
from kmlab.widgets.live import slider

pytestmark = pytest.mark.filterwarnings(
    "ignore:Passing unrecognized arguments:DeprecationWarning"
)  # ipympl's

X = kmlab.datasets.four_clusters()
TRAP = [(-4, -3), (-2.5, -3), (3, -3), (0, 3)]


def recorder(fail_at=None):
    control, drawn, picture = slider("n", 0, 0, 100), [], Picture(1, 1)

    def draw():
        if control.value == fail_at:
            raise ValueError("<b>no</b>")
        drawn.append(control.value)
        return picture, f"<i>{control.value}</i>"

    return widgets.Live(draw, [[control]]), control, drawn


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def mouse(board, name, place, ax=None):
    x, y = (ax or board.picture.plane).transData.transform(place)
    held = {"buttons": {1}} if name == "motion_notify_event" else {"button": 1}
    board.screen.callbacks.process(name, MouseEvent(name, board.screen, x, y, **held))


@pytest.fixture
def trapped():
    board = widgets.Playground({"four": X, "three points": X[:3], "wide": np.hstack([X, X, X])[:60]})
    for centre, place in enumerate(TRAP):
        board.move(centre, place)
    return board


def test_a_burst_of_changes_is_drawn_once_with_the_last_value(monkeypatch):
    monkeypatch.setattr(kmlab.widgets.live, "REST", 0.5)

    async def drag():
        _, control, drawn = recorder()
        for control.value in range(1, 101):
            pass
        await until(lambda: drawn[-1] == 100)
        return drawn

    assert asyncio.run(drag()) == [0, 1, 100]


def test_an_error_is_shown_as_text_until_the_next_good_draw():
    view, control, _ = recorder(fail_at=1)
    control.value = 1
    assert "ValueError: &lt;b&gt;no" in view.caption.value
    control.value = 2
    assert "ValueError" not in view.caption.value
    assert "&lt;i&gt;2" in view.caption.value


def test_an_error_in_the_first_draw_fails_the_cell():
    with pytest.raises(ValueError, match="no"):
        recorder(fail_at=0)


def test_the_output_has_a_live_view_a_still_and_the_caption():
    data, _ = recorder()[0]._repr_mimebundle_()
    assert set(data) == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}
    assert data["text/plain"] == "<i>0</i>"


def test_the_pass_slider_does_not_refit_and_k_does():
    calls = []
    view = widgets.player(
        X, 12, 500, recipe=lambda X, k, **more: calls.append(k) or bounding_box(X, k, **more)
    )
    view.step(1)
    assert calls == [12]
    view.children[0].children[0].value = 3
    assert calls == [12, 3]
    assert f"SSE {bounding_box(X, 3, seed=500).sse:.5g}" in view.text


def test_play_restarts_shows_each_half_step_and_stops(monkeypatch):
    monkeypatch.setattr(playback, "BEAT", 0.001)

    async def play():
        view, seen = widgets.player(X, 4, seed=2), []
        view.position.value = view.position.max
        view.position.observe(lambda change: seen.append(change.new), "value")
        view.play.value = True
        await until(lambda: not view.play.value)
        return seen, view.fit.n_iter

    seen, passes = asyncio.run(play())
    assert seen == [half / 2 for half in range(2 * passes + 1)]


def test_pause_stops_the_clock(monkeypatch):
    monkeypatch.setattr(playback, "BEAT", 0.001)

    async def pause():
        view = widgets.player(X, 4, seed=2)
        view.play.value = True
        view.play.value = False
        await asyncio.sleep(0.05)
        return view.position.value

    assert asyncio.run(pause()) == 1


def test_frames_prepared_ahead_are_the_right_ones_and_do_not_outlive_their_run():
    def visit(view, position, seed):
        view.children[0].children[1].value = seed
        view.position.value = position
        view._repr_mimebundle_()  # draws what is pending
        return view.screen.value

    async def ahead():
        view, seen = widgets.player(X, 4, seed=2), []
        for position, seed in route:
            view._ready.clear()
            await until(lambda: view._ready)
            seen.append(visit(view, position, seed))
        return seen

    route = [(1.5, 2), (2, 2), (1.5, 2), (2.5, 2), (3, 1)]  # seed 1's run ends at pass 3, next to 2.5
    plain = widgets.player(X, 4, seed=2)
    assert asyncio.run(ahead()) == [visit(plain, *stop) for stop in route]


def test_fewer_runs_pull_the_chosen_run_back():
    view = widgets.replay(X, 4)
    runs, run, _ = view.children[1].children
    run.value = 49
    runs.value = 10
    assert view.fit.sse == pytest.approx(kmlab.trials.repeat(X, 4, runs=10).sse[9])


def test_the_map_shows_what_a_run_from_each_place_does(trapped):
    image = trapped.picture.shades
    left, right, bottom, top = image.get_extent()
    ratios = image.get_array()
    assert ratios.shape == (100, 100)
    assert ratios.max() > 2 > ratios.min()
    for row, column in np.random.default_rng(0).integers(100, size=(40, 2)):
        place = left + (column + 0.5) / 100 * (right - left), bottom + (row + 0.5) / 100 * (top - bottom)
        assert ratios[row, column] == pytest.approx(
            bounding_box(X, 4, [*TRAP[:3], place]).sse / 169.338, 1e-4
        )


def test_a_drag_moves_a_start_and_a_click_adds_a_point(trapped):
    mouse(trapped, "button_press_event", TRAP[1])
    outcomes = trapped.outcomes
    mouse(trapped, "motion_notify_event", (0, 0))
    mouse(trapped, "button_release_event", (-3, 3))
    mouse(trapped, "motion_notify_event", (1, 1))
    np.testing.assert_allclose(trapped.start, [TRAP[0], (-3, 3), *TRAP[2:]])
    assert trapped.outcomes is outcomes  # the others stood still, so the map holds
    assert trapped.fit.sse < 170

    mouse(trapped, "button_press_event", (5, 5))
    mouse(trapped, "button_release_event", (5, 5))
    np.testing.assert_allclose(trapped.X, [*X, (5, 5)])
    trapped.reset()
    np.testing.assert_array_equal(trapped.X, X)


def test_a_click_on_the_map_and_the_keyboard_move_the_chosen_start(trapped):
    for name in "button_press_event", "button_release_event":
        mouse(trapped, name, (4, 4), trapped.picture.map)
    np.testing.assert_allclose(trapped.start, [*TRAP[:3], (4, 4)])
    trapped.across.value = 0
    np.testing.assert_allclose(trapped.fit.steps[0].start[3], (trapped.picture.plane.get_xlim()[0], 4))


@pytest.mark.parametrize("lose_a_centre", [False, True])
def test_the_rescue_plays_on_from_the_stuck_end_to_the_optimum(trapped, lose_a_centre):
    if lose_a_centre:
        trapped.move(1, TRAP[0])
    stuck = trapped.fit
    trapped.rescue()
    assert stuck.sse > 400
    assert (trapped.position.value, trapped.play.value) == (stuck.n_iter, True)
    assert trapped.fit.steps[-1].sse == pytest.approx(169.338, abs=1e-3)


def test_the_playground_recovers_from_too_few_points(trapped):
    trapped.dataset.value = "three points"
    assert "only 3" in trapped.text
    trapped.seed.value = 1
    assert "only 3" in trapped.text
    trapped.dataset.value = "wide"
    assert "60 points" in trapped.text


@pytest.mark.parametrize("shape", ["rings", "stretched", "unequal_spread", "unequal_units", "outliers"])
def test_severity_takes_kmeans_from_right_to_wrong(shape):
    for seed in range(10):
        for severity, low, high in (0, 0.97, 1), (1, -0.1, 0.7):
            points, truth = getattr(shapes, shape)(severity, seed)
            assert low <= shapes.agreement(truth, kmlab.kmeans(points, truth.max() + 1).labels) <= high


def test_a_weakness_is_scored_again_when_its_slider_moves():
    view = widgets.Weakness(
        shapes.rings, "", lambda X, k: AgglomerativeClustering(k, linkage="single").fit_predict(X)
    )
    assert view.plain < 0.1 < 0.99 < view.cured
    view.severity.value = 0
    assert view.plain == 1
