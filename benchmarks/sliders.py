"""Key press to repaint in JupyterLab: notebook 01's sliders against the same picture under `interact`.

Chromium's own trace gives both ends: the keydown event, and the frame that draws the new image.
The last line printed is JSON. Usage: python benchmarks/sliders.py
"""

import json
import sys
import tempfile
import timeit
from pathlib import Path
from statistics import median

import nbformat
import numpy as np

import kmlab

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import handle, jupyterlab

TRACED = ["devtools.timeline", *(f"disabled-by-default-devtools.timeline{part}" for part in ("", ".frame"))]
INTERACT = """
import ipywidgets, matplotlib.pyplot as plt
from kmlab.plots.points import Stage
from kmlab.plots.run import frames

stage = Stage(X)

@ipywidgets.interact(k=ipywidgets.IntSlider(k, 1, 10), seed=ipywidgets.IntSlider(seed, 0, 99),
                     half=ipywidgets.IntSlider(2, 0, 20, description="pass"))
def show(k, seed, half):
    film = frames(X, kmlab.tutorials.bounding_box(X, k, seed=seed))
    sse, frame = [frame.sse for frame in film], film[min(half, len(film) - 1)]
    figure, (plane, curve) = plt.subplots(1, 2, figsize=(8, 4.35))
    stage.frame(plane)
    stage.draw(plane, frame.labels, frame.path)
    curve.plot(np.arange(len(sse)) / 2, sse, ":", np.arange(len(sse))[: half + 1] / 2, sse[: half + 1], "o-")
    curve.set(xlabel="pass", ylabel="SSE")
    figure.suptitle(str(frame))
    plt.show()
"""
LARGE = """
rng = np.random.default_rng(0)
widgets.player(X[rng.integers(len(X), size=100_000)] + rng.normal(0, 0.5, (100_000, 2)), k, seed)
"""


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
    """The times of four presses up and four down."""
    slider = handle(cell, label)
    slider.scroll_into_view_if_needed()
    slider.focus()
    page.mouse.move(800, 500)
    page.mouse.wheel(0, slider.bounding_box()["y"] - 200)
    page.wait_for_timeout(500)
    keys = ["ArrowRight"] * 4 + ["ArrowLeft"] * 4
    lab.browser.start_tracing(page=page, categories=TRACED)
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_timeout(450)
    times = list(repaints(lab.browser.stop_tracing()))
    assert len(times) >= len(keys) - 1, f"{len(keys)} presses of {label} but {len(times)} repaints"
    return times


def outcome_map_ms():
    X, grid = kmlab.datasets.four_clusters(), np.linspace(-6, 6, 100)
    times = timeit.repeat(lambda: kmlab.trials.outcome_map(X, X[:4], 0, grid, grid).wrong, number=1, repeat=6)
    return round(1000 * median(times[1:]), 1)


def main():
    notebook = nbformat.read(kmlab.datasets.LAB / "notebooks/01_four_clusters.ipynb", 4)
    notebook.cells += [nbformat.v4.new_code_cell(source) for source in (INTERACT, LARGE)]
    results = {"outcome_map_ms": outcome_map_ms()}
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(notebook, Path(folder) / "sliders.ipynb")
        with jupyterlab(Path(folder)) as lab, lab.open("sliders.ipynb") as page:
            ours, plain, large = page.locator(".jp-Cell", has=page.get_by_role("slider")).all()
            for label, prefix, rounds in ("pass", "", 4), ("k", "k_", 2), ("seed", "seed_", 2):
                times = {"kmlab": [], "interact": [], "100k_points": measure(lab, page, large, label)}
                for _ in range(rounds):  # in turns, so that a slow spell hits both
                    times["kmlab"] += measure(lab, page, ours, label)
                    times["interact"] += measure(lab, page, plain, label)
                results |= {f"{prefix}{name}_ms": round(median(each), 1) for name, each in times.items()}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
