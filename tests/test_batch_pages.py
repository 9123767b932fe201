"""Recording results, exporting pages, drawing charts and refreshing notebooks."""

import os
import sys
from pathlib import Path
from urllib.parse import unquote

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from labs import results, write_lab, write_notebook
from nbformat import v4

import kmlab
from kmlab.batch import plan, report
from kmlab.batch.chart import _round_ticks
from kmlab.batch.run import Run
from kmlab.batch.runner import run_batch
from kmlab.cli import main
from kmlab.pages.notebook import to_html
from kmlab.recording import FILM, MIME


def test_record_shows_plain_json(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.append(bundle))
    kmlab.record(sum=np.float64(0.1) + 0.2, sizes=np.arange(2), ok=np.True_, lost=(np.nan, np.inf))
    assert repr(shown[0][MIME]["results"]) == repr(
        {"sum": 0.3, "sizes": [0, 1], "ok": True, "lost": [None, None]}
    )
    with pytest.raises(ValueError, match="cannot record fit"):
        kmlab.record(fit=object())
    with pytest.raises(ValueError, match="claims must be"):
        kmlab.record(claims=["text"])


def test_a_page_needs_nothing_from_outside():
    widget = {"application/vnd.jupyter.widget-view+json": {}, "image/png": "AAAA", "text/plain": "a <view>"}
    outputs = [v4.new_output("display_data", widget), v4.new_output("stream", text="<b>\x1b[31mred")]
    cells = [v4.new_markdown_cell("$a<b$, $$x^2$$, $\\left($ and [next](02.ipynb)")]
    cells += [v4.new_code_cell("secret = 1", outputs=outputs)]
    cells += [v4.new_markdown_cell("dropped", metadata={"tags": ["remove-cell"]})]
    page = BeautifulSoup(to_html(v4.new_notebook(cells=cells), "<t>"), "html.parser")
    assert [tag["src"] for tag in page.select("[src]")] == ["data:image/png;base64,AAAA"]
    assert {tag["href"] for tag in page.select("[href]")} == {"../../index.html"}
    assert [formula.text for formula in page.find_all("math")][:2] == ["a<b", "x2"]
    assert page.title.text == "<t>" and "<b>red" in page.text and "secret" in page.text
    assert "dropped" not in page.text and "script" not in str(page)


@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=2).map(sorted))
def test_a_few_rising_ticks_enclose_any_range(ends):
    ticks = _round_ticks(*ends)
    slack = (ticks[-1] - ticks[0]) * 1e-6
    assert 2 <= len(ticks) <= 9 and ticks == sorted(set(ticks))
    assert ticks[0] - slack <= ends[0] and ends[1] <= ticks[-1] + slack


def index_of(tmp_path, settings, result):
    (experiment,) = plan.load(write_lab(tmp_path, settings=settings))
    runs = [Run(experiment, point) for point in experiment.points()]
    good = report.NOT_RUN | {"status": "ok", "checksums": {}}
    report.write(tmp_path, {run: good | {"results": {"sse": result(**run.point)}} for run in runs})
    return BeautifulSoup((tmp_path / "index.html").read_bytes(), "html.parser")


def test_a_chart_puts_each_run_where_its_axes_say(tmp_path):
    index = index_of(tmp_path, "grid: {k: [4, 1, 2]}", lambda k: 10 * k)
    heights = {tick.text: tick["y"] for tick in index.svg.select("text[y]")}
    places = {tick.text: tick["transform"] for tick in index.svg.select("text[transform]")}
    assert list(places) == ["1", "2", "4"] and not index.select(".spread")
    for k, dot in zip([1, 2, 4], index.svg.find_all("circle"), strict=True):
        assert dot["cy"] == heights[str(10 * k)] and places[str(k)].startswith(f"translate({dot['cx']} ")


def test_seeds_are_summed_up_by_mean_and_spread(tmp_path):
    index = index_of(tmp_path, "grid: {k: [1, 2], seed: {from: 1, to: 3}}", lambda k, seed: 10 * k * seed)
    table = " ".join(index.select_one("table.spread").get_text(" ").split())
    assert table.endswith("k=1 3 20 ± 10 k=2 3 40 ± 20")
    y = {tick.text: tick["y"] for tick in index.svg.select("text[y]")}
    for bar, (low, high) in zip(index.select("path.spread"), [("10", "30"), ("20", "60")], strict=True):
        assert f" {y[low]}V{y[high]}M" in bar["d"]


def test_a_page_shows_alt_text_films_pictures_and_folded_solutions(tmp_path):
    (tmp_path / "p.png").write_bytes(b"png")
    still = {"image/png": "AAAA", "text/plain": "Pass 3", FILM: "<script>play()</script>"}
    output = v4.new_output("display_data", still, metadata={"image/png": {"alt": 'Four "groups"'}})
    text = (
        "## The end\n![p](p.png)\n\n<details><summary>Solution</summary>\n\n```python\nx\n```\n\n</details>"
    )
    cells = [v4.new_code_cell("", outputs=[output]), v4.new_markdown_cell(text)]
    page = BeautifulSoup(to_html(v4.new_notebook(cells=cells), "", tmp_path), "html.parser")
    assert (page.noscript.img["alt"], page.figcaption.text) == ('Four "groups"', "Pass 3")
    assert page.figure.script.text == "play()" and "script-src" in str(page.head)
    assert page.h2["id"] == "The-end" and page.select_one("[alt=p]")["src"].endswith("base64,cG5n")
    assert page.details.pre.text.strip() == "x" and not page.details.has_attr("open")


def test_the_runs_are_a_site_that_names_no_folder_of_this_machine(tmp_path):
    def lesson(name, text, code):
        notebook = nbformat.read(write_notebook(tmp_path / f"lab/{name}.ipynb", code), 4)
        notebook.cells.append(nbformat.v4.new_markdown_cell(text))
        nbformat.write(notebook, tmp_path / f"lab/{name}.ipynb")

    def leads(row):
        page = out / row["folder"] / "page.html"
        links = BeautifulSoup(page.read_bytes(), "html.parser").select("a[href^='.']")
        return {
            a.text: os.path.relpath(page.parent / unquote(a["href"]), out).replace(os.sep, "/") for a in links
        }

    film = "{FILM: '<script>play()</script>' * len(os.environ[FILMS_WANTED]), 'image/png': 'AAAA'}"
    lesson(
        "one", "[on](b%20c.ipynb#End)", f"import os\nfrom kmlab.recording import *\ndisplay({film}, raw=True)"
    )
    lesson("b c", "[back](./one.ipynb) [off](no.ipynb)", "import os; print(os.getcwd()); kmlab.kmeans([], 1)")
    path, out = tmp_path / "lab/experiments.yaml", tmp_path / "lab/runs"
    path.write_text("experiments:\n  a: {notebook: one.ipynb, grid: {k: [2, 3]}}\n")
    run_batch(path, out)
    assert leads(results(out)[0]) == {"All lessons": "index.html"}
    path.write_text(path.read_text() + "  b: {notebook: b c.ipynb}\n")
    assert run_batch(path, out) == (0, 2, 1)
    first, usual, last = results(out)
    page = f"{last['folder']}/page.html"
    assert leads(first) == {"All lessons": "index.html", "Next lesson": page, "on": f"{page}#End"}
    assert leads(last) == {"All lessons": "index.html", "back": f"{usual['folder']}/page.html"}
    assert b"<script>play()" in (out / first["folder"] / "page.html").read_bytes()
    assert b"film+html" not in (out / first["folder"] / "notebook.ipynb").read_bytes()
    for file in filter(Path.is_file, out.rglob("*")):
        text = file.read_text("utf-8", "ignore").replace("\\\\", "\\")
        for folder in (tmp_path, sys.prefix, Path(kmlab.__file__).parent, Path.home() / "x"):
            assert str(folder).removesuffix("x") not in text, file


def test_refresh_stores_outputs_and_nothing_that_varies(tmp_path, capsys):
    printing = "for n in range(3): print(n, flush=True)"
    path = write_notebook(tmp_path / "n.ipynb", "import ipywidgets\nipywidgets.IntSlider()", printing)
    broken = write_notebook(tmp_path / "broken.ipynb", "1 / 0")
    before = broken.read_bytes()
    assert main(["refresh", str(broken), str(path)]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err and broken.read_bytes() == before
    first = path.read_text("utf-8")
    assert [output.text for output in nbformat.read(path, 4).cells[-1].outputs] == ["0\n1\n2\n"]
    assert not any(word in first for word in ("papermill", "widget-", "iopub", tmp_path.name))
    assert main(["refresh", str(path)]) == 0
    assert path.read_text("utf-8") == first
