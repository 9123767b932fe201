import asyncio
from functools import partial
from itertools import count

import ipywidgets
import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering

import kmlab
from kmlab import shapes, widgets
from kmlab.plots import Picture
from kmlab.tutorials import bounding_box
from kmlab.widgets import playback
from kmlab.widgets.live import slider

X = kmlab.datasets.four_clusters()
TRAP = [(-4, -3), (-2.5, -3), (3, -3), (0, 3)]
CLOCK = count(0, 1000)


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


def find(view, label):
    if getattr(view, "description", None) == label:
        return view
    return next(filter(None, (find(child, label) for child in getattr(view, "children", ()))), None)


def mouse(board, name, place, ax=None, **more):
    """An event from a browser that shows the picture at half its size."""
    x, y = (ax or board.picture.plane).transData.transform(place)
    event = {"type": name, "button": 0, "buttons": 1, "shiftKey": False, "timeStamp": next(CLOCK)}
    event |= {"relativeX": x / 2, "relativeY": (board.picture.bbox.height - y) / 2, "boundingRectWidth": 400}
    board.mouse._dom_handlers(event | more)


@pytest.fixture
def trapped():
    datasets = {"four": X, "three points": X[:3], "wide": np.hstack([X, X, X])[:60]}
    return widgets.Playground(datasets, start=TRAP)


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
    assert view.screen.layout.display == "none"
    control.value = 2
    assert view.screen.layout.display is None
    assert "ValueError" not in view.caption.value
    assert "&lt;i&gt;2" in view.caption.value


def test_any_kind_of_control_redraws():
    span, number = ipywidgets.IntRangeSlider(value=(1, 2)), ipywidgets.IntText(0)
    view = widgets.Live(lambda: (Picture(1, 1), f"{span.value} {number.value}"), [[span, number]])
    span.value, number.value = (1, 5), 7
    assert view.text == "(1, 5) 7"


def test_an_error_in_the_first_draw_fails_the_cell():
    with pytest.raises(ValueError, match="no"):
        recorder(fail_at=0)


def test_the_output_has_a_live_view_a_still_and_the_caption():
    data, _ = recorder()[0].output()
    assert set(data) == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}
    assert data["text/plain"] == "<i>0</i>"


def test_the_pass_slider_does_not_refit_and_k_does():
    calls = []
    view = widgets.player(
        X, 12, 500, recipe=lambda X, k, **more: calls.append(k) or bounding_box(X, k, **more)
    )
    view.step(1)
    assert calls == [12]
    find(view, "k").value = 3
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

    assert asyncio.run(pause()) == 0


def in_stripes(photo, k):
    return np.linspace(0, 255, 3 * k).reshape(k, 3).astype(np.uint8), photo[..., 0] % k


@pytest.mark.parametrize(
    ("make", "route"),
    [
        (lambda: widgets.player(X, 4, seed=2), [("pass", 2), ("pass", 2.5), ("seed", 1), ("pass", 2.5)]),
        (lambda: widgets.player(X, 4), [("k", 5), ("k", 6), ("pass", 1), ("seed", 1), ("seed", 2)]),
        (lambda: widgets.player(kmlab.datasets.uniform_3d(), 3), [("turn", -50), ("turn", -40), ("k", 4)]),
        (lambda: widgets.replay(X, 4), [("runs", 60), ("runs", 70), ("show run", 1), ("show run", 2)]),
        (
            lambda: widgets.Weakness(shapes.rings, "left and right", lambda X, k: (X[:, 0] > 0) * 1),
            [("severity", 0.9), ("severity", 0.8), ("seed", 1), ("seed", 2), ("severity", 0.7)],
        ),
        (
            lambda: widgets.Repainting(np.arange(90).reshape(5, 6, 3), in_stripes),
            [("k", 9), ("k", 10), ("k", 9)],
        ),
    ],
)
def test_a_picture_drawn_ahead_is_the_one_that_follows(make, route, monkeypatch):
    monkeypatch.setattr(kmlab.widgets.live, "QUICK", 60)
    plain, foreseen = make(), []

    async def ahead():
        view, seen = make(), []
        view.screen.observe(lambda change: seen.append(change.new), "value")
        for label, value in route:
            view._redraw()
            view._rest()
            foreseen.append(view._foreseen)
            find(view, label).value = value
        view._redraw()
        return seen

    expected = []
    for label, value in route:
        find(plain, label).value = value
        expected.append(plain.screen.value)
    assert asyncio.run(ahead()) == expected
    assert foreseen[1] == expected[1]


def test_only_a_batch_gets_the_offline_player(monkeypatch):
    view = widgets.player(X, 4, seed=2)
    assert playback.FILM not in view.output()[0]
    monkeypatch.setenv(playback.FILMS_WANTED, "1")
    film = view.output()[0][playback.FILM]
    assert film.count("data:image/jpeg") == 2 * view.fit.n_iter + 1
    assert "http:" not in film and "https:" not in film


def test_a_weighted_run_is_not_judged_by_the_plain_sse():
    view = widgets.player(X, 4, recipe=partial(kmlab.kmeans, weights=np.arange(90), trace=True))
    view.position.value = view.position.max
    assert "The run has converged." in view.text
    assert "best known" not in view.text


def test_fewer_runs_pull_the_chosen_run_back():
    view = widgets.replay(X, 4)
    runs, run = find(view, "runs"), find(view, "show run")
    run.value = 49
    runs.value = 10
    assert view.fit.sse == pytest.approx(kmlab.trials.repeat(X, 4, runs=10).sse[9])


def test_the_map_shows_what_a_run_from_each_place_does(trapped):
    (image,) = trapped.picture.map.images
    left, right, bottom, top = image.get_extent()
    pixels = image.get_array()[..., :3].astype(int)
    seen = set()
    for row, column in np.random.default_rng(0).integers(100, size=(40, 2)):
        place = left + (column + 0.5) / 100 * (right - left), bottom + (row + 0.5) / 100 * (top - bottom)
        bad = bounding_box(X, 4, [place, *TRAP[1:]]).sse > 200
        seen.add(bad)
        assert (pixels[int((row + 0.5) * 3.1), int((column + 0.5) * 3.1), 2] < 200) == bad
    assert seen == {False, True}


def test_a_drag_moves_a_start_and_a_click_adds_a_point(trapped):
    mouse(trapped, "mousedown", TRAP[1])
    outcomes = trapped.outcomes
    mouse(trapped, "mousemove", (0, 0))
    mouse(trapped, "mouseup", (-3, 3))
    mouse(trapped, "mousemove", (1, 1))
    np.testing.assert_allclose(trapped.start, [TRAP[0], (-3, 3), *TRAP[2:]])
    assert trapped.outcomes is outcomes  # the others stood still, so the map holds
    assert trapped.fit.sse < 170

    mouse(trapped, "mousedown", (5, 5))
    mouse(trapped, "mouseup", (5, 5))
    np.testing.assert_allclose(trapped.X, [*X, (5, 5)])
    trapped.k.value = 2
    trapped.reset()
    np.testing.assert_array_equal(trapped.X, X)
    np.testing.assert_array_equal(trapped.fit.steps[0].start, TRAP)


def test_a_double_click_adds_one_point_and_a_shift_click_removes_one(trapped):
    for moment in 0, 120:
        mouse(trapped, "mousedown", (5, 5), timeStamp=-1000 + moment)
    mouse(trapped, "mousedown", X[7], shiftKey=True)
    np.testing.assert_allclose(trapped.X, [*X[:7], *X[8:], (5, 5)])
    assert trapped.fit.sse == bounding_box(trapped.X, 4, TRAP).sse


def test_rings_outlast_a_change_of_k_and_a_rescue_a_change_of_centre(trapped):
    for trapped.k.value in 6, 2, 4:
        np.testing.assert_array_equal(trapped.fit.steps[0].start[:4], TRAP[: trapped.k.value])
    trapped.rescue()
    rescued, position = trapped.fit, trapped.position.value
    trapped.selected.value = 1
    assert (trapped.fit, trapped.position.value) == (rescued, position)


def test_saving_the_picture_overwrites_nothing(trapped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "playground-1.png").write_bytes(b"mine")
    trapped.save()
    assert (tmp_path / "playground-1.png").read_bytes() == b"mine"
    assert (tmp_path / "playground-2.png").read_bytes().startswith(b"\x89PNG")


def test_a_click_on_the_map_and_the_keyboard_move_the_chosen_start(trapped):
    for name in "mousedown", "mouseup":
        mouse(trapped, name, (4, 4), trapped.picture.map)
    np.testing.assert_allclose(trapped.start, [(4, 4), *TRAP[1:]])
    trapped.across.value = 0
    np.testing.assert_allclose(trapped.fit.steps[0].start[0], (trapped.picture.plane.get_xlim()[0], 4))


@pytest.mark.parametrize("lose_a_centre", [False, True])
def test_the_rescue_plays_on_from_the_stuck_end_to_the_optimum(trapped, lose_a_centre):
    if lose_a_centre:
        trapped.move(1, TRAP[0])
    stuck = trapped.fit
    trapped.rescue()
    assert stuck.sse > 400
    assert (trapped.position.value, trapped.play.value) == (stuck.n_iter, True)
    assert trapped.fit.steps[-1].sse == pytest.approx(169.338, abs=1e-3)
    film = trapped.picture.film
    assert (np.diff([frame.sse for frame in film if frame.score]) < 1e-9).all()
    assert ("revives lost centre 1" in film[2 * stuck.n_iter + 1].event) == lose_a_centre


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
