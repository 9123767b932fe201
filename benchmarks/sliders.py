"""Key press to repaint in JupyterLab: the lessons' sliders against the same pictures under `interact`.

`interact` is given the same solver and the same caches, and draws a new figure as the inline backend does.
Chromium's own trace gives both ends: the keydown event, and the frame that draws the new image.
The last line printed is JSON. Usage: python benchmarks/sliders.py [01 02 03 04 05 06 08 09]
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import nbformat
from playwright.sync_api import expect

import kmlab
from kmlab.search.warm_up import warm_up

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import handle, jupyterlab

TRACED = ["devtools.timeline", *(f"disabled-by-default-devtools.timeline{part}" for part in ("", ".frame"))]
COMMON = """
from functools import lru_cache
from ipywidgets import FloatSlider, IntSlider, interact
from IPython.core.pylabtools import print_figure
from IPython.display import Image
from kmlab.plots import figures, film, images, outcomes, points, run

def show(figure):
    display(Image(print_figure(figure)))

def show_run(picture, fit, half):
    picture.load(fit)
    picture.show_frame(min(half, len(picture.film) - 1))
    show(picture)

def run_sliders(**more):
    half = IntSlider(2, 0, 20, description="pass")
    return interact(k=IntSlider(k, 1, 10), seed=IntSlider(seed, 0, 99), half=half, **more)
"""
PLAYER = """
import matplotlib.pyplot as plt
stage = points.Stage(X)

@run_sliders()
def _(k, seed, half):
    frames = film.frames(my_kmeans(X, k, seed=seed))
    sse, frame = [frame.sse for frame in frames], frames[min(half, len(frames) - 1)]
    figure, (plane, curve) = plt.subplots(1, 2, figsize=(8, 4.35))
    stage.frame(plane)
    stage.draw(plane, frame.labels, frame.path)
    curve.plot(np.arange(len(sse)) / 2, sse, ":", np.arange(len(sse))[: half + 1] / 2, sse[: half + 1], "o-")
    curve.set(xlabel="pass", ylabel="SSE")
    figure.suptitle(str(frame))
    plt.show()
"""
SOLID = """
@run_sliders(turn=IntSlider(-60, -180, 180, 10))
def _(k, seed, half, turn):
    picture = run.RunPicture(points.Stage(X))
    picture.turn(30, turn)
    show_run(picture, kmlab.tutorials.first_rows(X, k), half)
"""
SEARCH = """
solve = lru_cache(1)(lambda k, seed: kmlab.kmeans(X, k, seed=seed, trace=True))

@run_sliders()
def _(k, seed, half):
    score(solve(k, seed))
    show_run(run.RunPicture(points.Stage(X)), solve(k, seed), half)
"""
REPLAY = """
batch = lru_cache(1)(lambda k, runs, seed: repeat(X, k, runs, seed=seed))

@run_sliders(runs=IntSlider(50, 10, 1000, 10), shown=IntSlider(0, 0, 49, description="show run"))
def _(k, seed, half, runs, shown):
    picture = outcomes.TrialsPicture(points.Stage(X))
    picture.show_trials(batch(k, runs, seed), shown)
    show_run(picture, batch(k, runs, seed).replay(shown), half)
"""
PLAYGROUND = """
stage = points.Stage(X)
grid = (stage.low + (np.arange(100)[:, None] + 0.5) / 100 * stage.span).T
starts = lambda k, seed: kmlab.seeding.start(X, k, "box", seed)
mapped = lru_cache(1)(lambda k, seed, centre: kmlab.trials.outcome_map(X, starts(k, seed), centre, *grid))

@run_sliders(centre=IntSlider(0, 0, 3), across=IntSlider(50, 0, 100, description="left-right"))
def _(k, seed, half, centre, across):
    picture = outcomes.MapPicture(stage)
    picture.show_map(mapped(k, seed, centre), f"If centre {centre} began here")
    picture.start = starts(k, seed)
    picture.start[centre, 0] = grid[0][across]
    show_run(picture, kmlab.tutorials.bounding_box(X, k, picture.start), half)
"""
WEAKNESS = """
@interact(severity=FloatSlider(1, min=0, max=1, step=0.1), seed=IntSlider(0, 0, 99))
def _(severity, seed):
    X, truth = shapes.{}(severity, seed)
    fit, labels = kmlab.kmeans(X, k := int(truth.max()) + 1, seed=seed), {}(X, k)
    plain, cured = shapes.agreement(truth, fit.labels), shapes.agreement(truth, labels)
    results = {{"true groups": truth, f"k-means: {{plain}}": fit, f"remedy: {{cured}}": labels}}
    show(plots.side_by_side(X, results))
"""
REMEDIES = {"rings": "linkage", "stretched": "mixture", "unequal_spread": "mixture"}
REMEDIES |= {"unequal_units": "scaled", "outliers": "trimmed"}
PROOF = """
solve = lru_cache(lambda k: kmlab.prove(X, k, seed=seed))

@interact(k=IntSlider(k, 1, 12))
def _(k):
    picture = kmlab.plots.proof.PricePicture(points.Stage(X))
    picture.show_prices(solve(k).prices, solve(k).fit.centers)
    show(picture)
"""
PHOTO = """
@interact(k=IntSlider(k, 1, 32))
def _(k):
    picture = images.PhotoPicture()
    picture.show_palette(*repaint(photo, k), f"k = {k}")
    show(picture)
"""
# For each notebook: a rival to each of its views, and the sliders to time.
LESSONS = {
    "01": ([PLAYER], ["k", "seed", "pass"]),
    "02": ([SOLID], ["k", "turn"]),
    "03": ([SEARCH], ["k", "seed"]),
    "04": ([REPLAY], ["k", "runs", "show run"]),
    "05": ([PLAYGROUND], ["left-right", "centre", "k", "seed"]),
    "06": ([WEAKNESS.format(*pair) for pair in REMEDIES.items()], ["severity"]),
    "08": ([PROOF], ["k"]),
    "09": ([PHOTO], ["k"]),
}


def repaints(trace):
    """Milliseconds from each keydown to the first frame drawn with a newly painted picture."""
    waiting_for, seen = None, set()
    for event in sorted(json.loads(trace)["traceEvents"], key=lambda event: event["ts"]):
        name, data = event["name"], event.get("args", {}).get("data", {})
        if name == "EventDispatch" and data["type"] == "keydown":
            pressed, waiting_for = event["ts"], "PaintImage"
        elif name == "PaintImage" and data.get("srcWidth", 0) > 500:
            image = data["nodeId"], data.get("url")
            if waiting_for == name and image not in seen:
                waiting_for = "ActivateLayerTree"
            seen.add(image)
        elif name == waiting_for == "ActivateLayerTree":
            waiting_for = "DrawFrame"
        elif name == waiting_for == "DrawFrame":
            waiting_for = None
            yield (event["ts"] - pressed) / 1000


def measure(lab, page, cell, label):
    """The times of three presses away from where the slider stands, and three back."""
    slider = handle(cell, label)
    slider.scroll_into_view_if_needed()
    slider.focus()
    page.mouse.move(800, 500)
    page.mouse.wheel(0, slider.bounding_box()["y"] - 200)
    page.wait_for_timeout(300)
    keys = ["ArrowRight"] * 3 + ["ArrowLeft"] * 3
    if slider.get_attribute("aria-valuenow") == slider.get_attribute("aria-valuemax"):
        keys.reverse()
    lab.browser.start_tracing(page=page, categories=TRACED)
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_timeout(400)
    times = list(repaints(lab.browser.stop_tracing()))
    assert len(times) >= len(keys) - 2, f"{len(keys)} presses of {label} but {len(times)} repaints"
    return times


def compare(lab, number):
    rivals, labels = LESSONS[number]
    (path,) = (kmlab.datasets.LAB / "notebooks").glob(f"{number}_*.ipynb")
    notebook = nbformat.read(path, 4)
    notebook.cells += [nbformat.v4.new_code_cell(source) for source in (COMMON, *rivals)]
    nbformat.write(notebook, lab.folder / path.name)
    with lab.open(path.name) as page:
        views = page.locator(".jp-Cell", has=page.get_by_role("slider"))
        expect(views).to_have_count(2 * len(rivals))
        for view, label in product(range(len(rivals)), labels):
            ours, plain = (
                median(measure(lab, page, views.nth(i), label)) for i in (view, view + len(rivals))
            )
            name = f"{number} {label}" + f" {view + 1}" * (len(rivals) > 1)
            print(f"{name:16} kmlab {ours:4.0f} ms, interact {plain:4.0f} ms: {ours / plain:.2f}", flush=True)
            yield name, {"kmlab_ms": round(ours, 1), "interact_ms": round(plain, 1)}


if __name__ == "__main__":
    warm_up()
    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as lab:
        print(
            json.dumps({name: ms for number in sys.argv[1:] or LESSONS for name, ms in compare(lab, number)})
        )
