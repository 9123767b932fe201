"""The notebooks' controls, worked in Chromium as a person would, against numbers computed here."""

import io
import shutil
from contextlib import ExitStack
from os import environ

import numpy as np
import pytest
from browser import NoBrowser, handle, jupyterlab
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score

import kmlab
from kmlab import shapes
from kmlab.tutorials import bounding_box, first_rows

X = kmlab.datasets.four_clusters()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "notebooks"
    shutil.copytree(kmlab.datasets.LAB / "notebooks", folder)
    with ExitStack() as stack:
        try:
            yield stack.enter_context(jupyterlab(folder))
        except NoBrowser as reason:
            (pytest.fail if environ.get("KMLAB_REQUIRE_BROWSER") else pytest.skip)(str(reason))


def first_view(page):
    view = page.locator(".jp-Cell", has=page.get_by_role("slider")).first
    return view, view.locator(".kmlab-caption")


def press(view, label):
    """Press a button from the keyboard."""
    view.get_by_role("button", name=label).press("Enter")


def drag(canvas, *places):
    canvas.hover(position=dict(zip("xy", places[0], strict=True)))
    box, mouse = canvas.bounding_box(), canvas.page.mouse
    mouse.down()
    for x, y in places[1:]:
        mouse.move(box["x"] + x, box["y"] + y, steps=10)
        canvas.page.wait_for_timeout(100)
    mouse.up()


def pixels(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("L"), int)


def expect_new_picture(element, before):
    for _ in range(300):
        if np.count_nonzero(abs(pixels(element) - before) > 40) > 500:
            return
        element.page.wait_for_timeout(200)
    pytest.fail("the picture did not change")


def test_a_saved_notebook_reopens_on_the_picture_that_was_on_screen(lab):
    sse = f"SSE {bounding_box(X, 5, seed=2).sse:.5g}."
    shutil.copy(lab.folder / "01_four_clusters.ipynb", lab.folder / "saved.ipynb")
    with lab.open("saved.ipynb") as page:
        view, _ = first_view(page)
        handle(view, "k").press("ArrowRight")
        expect(view.locator(".kmlab-still")).to_contain_text(sse)
        expect(view.locator("img:visible")).to_have_count(1)
        expect(view.get_by_role("img", name="90 points and their centres")).to_have_count(1)
        expect(page.locator(".jp-OutputArea img:not([alt], .widget-image)")).to_have_count(0)
        on_screen = pixels(view.locator("img:visible"))
        with page.expect_response(
            lambda response: response.request.method == "PUT" and "saved" in response.url
        ):
            page.keyboard.press("Control+s")
    with lab.open("saved.ipynb", run=False) as page:
        view = page.locator(".jp-Cell", has=page.locator(".kmlab-still")).first
        expect(view.get_by_text("model not found").or_(view.get_by_text("Loading widget"))).to_be_hidden()
        expect(view.get_by_text(sse)).to_be_visible()
        assert abs(pixels(view.locator("img"))[5:400, 5:700] - on_screen[5:400, 5:700]).mean() < 3


def test_01_steps_plays_and_refits(lab):
    with lab.open("01_four_clusters.ipynb") as page:
        view, caption = first_view(page)
        steps, before = bounding_box(X, 4, seed=2).steps, pixels(view.locator("img"))
        handle(view, "pass").press("ArrowRight")
        assigned = np.square(X - steps[0].centers[steps[1].labels]).sum()
        expect(caption).to_contain_text("Pass 2, assign")
        expect(caption).to_contain_text(f"SSE {assigned:.5g}.")
        expect_new_picture(view.locator("img"), before)

        press(view, "Play")
        expect(caption).to_contain_text(f"Pass {len(steps)}, update")
        expect(caption).to_contain_text(f"SSE {steps[-1].sse:.5g}.")
        expect(view.get_by_role("button", name="Play")).to_be_visible()

        handle(view, "k").press("ArrowRight")
        handle(view, "seed").press("ArrowRight")
        view.get_by_role("combobox").select_option("random")
        expect(caption).to_contain_text(f"SSE {bounding_box(X, 5, 'random', seed=3).sse:.5g}.")


def test_02_rotates_and_shows_the_solvers_refusal(lab):
    points = kmlab.datasets.uniform_3d()
    with lab.open("02_uniform_3d.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "k").press("ArrowLeft")
        expect(caption).to_contain_text(f"SSE {first_rows(points, 2).sse:.5g}.")

        view.get_by_role("button", name="Forward").press("Tab")
        expect(view.locator(".kmlab-canvas :focus")).to_have_count(0)  # or Tab could never leave it

        canvas = view.locator("canvas").last
        page.wait_for_timeout(1000)
        before = pixels(canvas)
        drag(canvas, (200, 200), (260, 220))
        expect_new_picture(canvas, before)

        handle(view, "k").press("End")
        view.get_by_role("combobox").select_option("box")
        with pytest.raises(ValueError, match="has no points") as refusal:
            first_rows(points, 10, "box")
        expect(view.get_by_role("alert")).to_contain_text(str(refusal.value))


def test_03_scores_each_k(lab):
    with lab.open("03_k_sweep.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "k").press("ArrowRight")
        fit = kmlab.kmeans(X, 5)
        expect(caption).to_contain_text(f"SSE {fit.sse:.5g}.")
        expect(caption).to_contain_text(f"{kmlab.metrics.silhouette(X, fit.labels):.3f}")


def test_04_adds_runs_and_replays_a_wrong_one(lab):
    with lab.open("04_error_rate.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "runs").press("ArrowRight")
        trials = kmlab.trials.repeat(X, 4, runs=60)
        expect(caption).to_contain_text(f"{trials.wrong.sum()} of 60 runs wrong")
        press(view, "Next wrong run")
        run = 1 + trials.wrong[1:].argmax()
        expect(caption).to_contain_text(f"SSE {trials.sse[run]:.5g}. Run {run} is wrong")


def test_05_drags_a_centre_adds_a_point_and_is_rescued(lab):
    trials = kmlab.trials.repeat(X, 4, runs=200)
    start = trials.starts[(trials.wrong & ~trials.lost).argmax()].copy()
    picture = kmlab.widgets.Playground({"": X}).picture

    def on_screen(place):
        x, y = picture.plane.transData.transform(place)
        return x, picture.bbox.height - y

    with lab.open("05_playground.ipynb") as page:
        view, caption = first_view(page)
        canvas = view.locator("canvas").last
        stuck = bounding_box(X, 4, start).sse
        press(view, "Rescue with the search")
        expect(caption).to_contain_text(f"from {stuck:.5g} to {kmlab.kmeans(X, 4).sse:.5g}")
        expect(caption).to_contain_text(f"SSE {kmlab.kmeans(X, 4).sse:.5g}.")

        grabbed, start[0] = on_screen(start[0]), (3.5, 3.5)
        drag(canvas, grabbed, on_screen((0, 0)), on_screen(start[0]))
        moved = bounding_box(X, 4, start)
        assert moved.sse != stuck
        expect(caption).to_contain_text(f"SSE {moved.sse:.5g}. 90 points. Centre 0 starts at (3.")

        drag(canvas, on_screen((5, 5.5)))
        expect(caption).to_contain_text("91 points")
        handle(view, "centre").press("ArrowRight")
        expect(caption).to_contain_text(f"Centre 1 starts at ({start[1, 0]:.3g}, {start[1, 1]:.3g})")


def test_06_scores_a_milder_shape(lab):
    with lab.open("06_limits.ipynb") as page:
        view, caption = first_view(page)
        for _ in range(6):
            handle(view, "severity").press("ArrowLeft")
        points, truth = shapes.rings(0.4)
        score = adjusted_rand_score(truth, kmlab.kmeans(points, 2).labels)
        expect(caption).to_contain_text(f"k-means: {score:.2f}; single linkage: 1.00")
