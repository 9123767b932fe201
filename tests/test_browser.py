"""The notebooks' controls, worked in Chromium as a person would, against numbers computed here."""

import io
import re
import shutil
from contextlib import ExitStack
from os import environ

import nbformat
import numpy as np
import pytest
from browser import NoBrowser, handle, jupyterlab
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score

import kmlab
from kmlab import shapes
from kmlab.tutorials import EmptyCluster, bounding_box, first_rows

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


def variant(lab, notebook, **parameters):
    """A copy of the notebook with other values in its parameters cell."""
    copy = nbformat.read(lab.folder / notebook, 4)
    copy.cells[1].source += "".join(f"\n{name} = {value!r}" for name, value in parameters.items())
    nbformat.write(copy, lab.folder / f"my_{notebook}")
    return f"my_{notebook}"


def drag(image, *places):
    """Places are shares of the image's width and height."""
    image.scroll_into_view_if_needed()
    box, mouse = image.bounding_box(), image.page.mouse
    first, *others = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in places)
    mouse.move(*first)
    mouse.down()
    for place in others:
        mouse.move(*place, steps=10)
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


def test_01_plays_from_the_start_to_a_verdict(lab):
    with lab.open("01_four_clusters.ipynb") as page:
        view, caption = first_view(page)
        expect(caption).to_contain_text("Start: ")
        steps, before = bounding_box(X, 4, seed=2).steps, pixels(view.locator("img:visible"))
        handle(view, "pass").press("ArrowRight")
        assigned = np.square(X - steps[0].start[steps[0].labels]).sum()
        expect(caption).to_contain_text(re.compile(f"Pass 1, assign.*SSE {assigned:.5g}\\."))
        expect_new_picture(view.locator("img:visible"), before)

        press(view, "Play")
        expect(caption).to_contain_text(f"has converged. SSE {steps[-1].sse:.5g}. The run ends right")
        expect(view.get_by_role("button", name="Play")).to_be_visible()

        handle(view, "k").press("ArrowLeft")  # it halves a group
        expect(caption).to_contain_text(f"SSE {bounding_box(X, 3, seed=2).sse:.5g}. The run ends wrong")
        handle(view, "k").press("ArrowRight")
        handle(view, "seed").press("Home")
        expect(caption).to_contain_text(f"it has lost centre {bounding_box(X, 4, seed=0).sizes.argmin()}")

        view.get_by_role("combobox").select_option("random")
        expect(caption).to_contain_text(f"SSE {bounding_box(X, 4, 'random', seed=0).sse:.5g}.")


def test_the_offline_player_steps_and_asks_nothing_of_the_network(lab):
    player = kmlab.plots.run_picture(X, bounding_box(X, 4, seed=2)).offline_player()
    with lab.browser.new_context(offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.set_content(player)
        expect(page.locator("img")).to_have_attribute("src", re.compile("^data:"))
        before = pixels(page.locator("img"))
        page.get_by_role("button", name="Last frame").click()
        expect_new_picture(page.locator("img"), before)
    assert all(url.startswith("data:") for url in requests)


def test_a_wrong_path_gets_one_line_that_names_the_folder(lab):
    with lab.open(variant(lab, "01_four_clusters.ipynb", data_path="nope.csv"), fails=True) as page:
        error = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').inner_text().strip()
        assert error.endswith(f"'nope.csv' in the folder {lab.folder.resolve()}")
        assert "\n" not in error


def test_02_rotates_and_shows_an_empty_cluster(lab):
    points = kmlab.datasets.uniform_3d()
    with lab.open("02_uniform_3d.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "k").press("ArrowLeft")
        expect(caption).to_contain_text(f"SSE {first_rows(points, 2).sse:.5g}.")

        image = view.locator("img:visible")
        before = pixels(image)
        drag(image, (0.25, 0.5), (0.33, 0.55))
        expect_new_picture(image, before)

        handle(view, "k").press("End")
        view.get_by_role("combobox").select_option("box")
        with pytest.raises(EmptyCluster) as refusal:
            first_rows(points, 10, "box")
        expect(caption).to_contain_text(
            f"SSE {refusal.value.fit.sse:.5g}. The run stops here: with no points"
        )
        expect(image).to_be_visible()


def test_02_explains_a_file_whose_first_rows_are_equal(lab):
    np.savetxt(lab.folder / "twins.txt", [X[0], *X])
    with lab.open(variant(lab, "02_uniform_3d.ipynb", data_path="twins.txt")) as page:
        expect(page.get_by_text("Cluster 1 is empty at pass 1")).to_be_visible()
        expect(page.locator(".jp-OutputArea", has_text="blocks")).to_have_count(0)


def test_03_scores_each_k(lab):
    with lab.open("03_k_sweep.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "k").press("ArrowRight")
        fit = kmlab.kmeans(X, 5)
        expect(caption).to_contain_text(f"SSE {fit.sse:.5g}.")
        expect(caption).to_contain_text(f"{kmlab.metrics.silhouette(X, fit.labels):.3f}")


def test_04_adds_runs_replays_a_wrong_one_and_reaches_the_last(lab):
    with lab.open("04_error_rate.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "runs").press("ArrowRight")
        trials = kmlab.trials.repeat(X, 4, runs=60)
        expect(caption).to_contain_text(f"{trials.wrong.sum()} of 60 runs wrong")
        press(view, "Next wrong run")
        run = 1 + trials.wrong[1:].argmax()
        expect(caption).to_contain_text(
            re.compile(f"{trials.sse[run]:.5g}. The run ends wrong.* run {run}\\.")
        )
        handle(view, "show run").press("End")
        expect(caption).to_contain_text("This is run 59.")


def test_04_claims_no_traps_where_there_are_none(lab):
    with lab.open(variant(lab, "04_error_rate.ipynb", k=1, many_runs=100, search_runs=10)) as page:
        expect(page.locator(".jp-OutputArea").get_by_text("None of these runs went wrong")).to_be_visible()
        expect(page.locator(".jp-OutputArea", has_text="The tutorial says")).to_have_count(0)


@pytest.fixture
def playground(lab):
    """Notebook 05 in a small window: its view, caption and start, and where places are in its picture."""
    trials = kmlab.trials.repeat(X, 4, runs=200)
    picture = kmlab.widgets.Playground({"": X}).picture

    def on_screen(place):
        x, y = picture.plane.transData.transform(place) / picture.bbox.size
        return x, 1 - y

    with lab.open("05_playground.ipynb") as page:
        page.set_viewport_size({"width": 1024, "height": 1000})
        yield *first_view(page), trials.starts[(trials.wrong & ~trials.lost).argmax()].copy(), on_screen


def test_05_names_each_move_of_a_rescue_and_keeps_it(playground):
    view, caption, start, on_screen = playground
    image = view.locator("img:visible")
    drag(image, on_screen(start[3]), on_screen((0, 0)), on_screen((-6.5, -5.8)))
    expect(caption).to_contain_text("it has lost centre 3")
    shot = np.asarray(Image.open(io.BytesIO(image.screenshot())).convert("RGB"), int)
    x, y = np.multiply(on_screen((-6.5, -5.8)), shot.shape[1::-1]).astype(int)
    assert (
        abs(shot[y - 5 : y + 5, x - 5 : x + 5] - (0xC2, 0x3B, 0)).max(axis=2) < 50
    ).sum() > 15  # the red cross

    press(view, "Rescue with the search")
    expect(caption).to_contain_text("a jump revives lost centre 3")
    expect(caption).to_contain_text(f"SSE {kmlab.kmeans(X, 4).sse:.5g}. The run ends right")
    handle(view, "centre").press("Home")
    expect(caption).to_contain_text(re.compile("ends right.*Centre 0 starts.*The search takes the SSE"))


def test_05_fits_a_small_window_and_edits_points_and_rings(lab, playground):
    view, caption, start, on_screen = playground
    image, opening = view.locator("img:visible"), caption.inner_text()
    box, cell = image.bounding_box(), view.bounding_box()
    assert box["x"] + box["width"] <= cell["x"] + cell["width"] <= 1024

    def at(place):
        return dict(zip("xy", np.multiply(on_screen(place), (box["width"], box["height"])), strict=True))

    image.dblclick(position=at((5, 5.5)))
    drag(image, on_screen(start[0]), on_screen((3.5, 3.5)))
    expect(caption).to_contain_text("91 points. Centre 0 starts at (3.")
    image.click(position=at(X[0]), modifiers=["Shift"])
    expect(caption).to_contain_text("90 points")
    handle(view, "k").press("ArrowRight")
    expect(handle(view, "centre")).to_have_attribute("aria-valuemax", "4.0")
    expect(caption).to_contain_text("Centre 0 starts at (3.")

    press(view, "Reset")
    expect(caption).to_have_text(opening)
    press(view, "Save the picture")
    expect(caption).to_contain_text("playground-1.png")
    assert Image.open(lab.folder / "playground-1.png").width == 1600


def test_06_scores_a_milder_shape_and_cures_stretched_groups(lab):
    with lab.open(variant(lab, "06_limits.ipynb", seed=9)) as page:
        view, caption = first_view(page)
        for _ in range(6):
            handle(view, "severity").press("ArrowLeft")
        points, truth = shapes.rings(0.4, 9)
        score = adjusted_rand_score(truth, kmlab.kmeans(points, 2, seed=9).labels)
        expect(caption).to_contain_text(f"k-means: {score:.2f}; single linkage: 1.00")
        expect(page.locator(".kmlab-caption").nth(1)).to_contain_text("Gaussian mixture: 1.00")


def test_09_counts_the_bytes(lab):
    with lab.open("09_pictures.ipynb") as page:
        view, caption = first_view(page)
        handle(view, "k").press("ArrowRight")
        expect(caption).to_contain_text(f"take {427 * 640 // 2 + 9 * 3:,} bytes")
