"""`kmlab run` against a plain papermill and nbconvert loop, on the lab's own notebooks.

python benchmarks/batch.py [--runs 30]

The runs are notebooks 01 to 06 in turn, with rising seeds. The last line printed is JSON.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbconvert
import nbformat
import papermill

from kmlab.datasets import LAB
from kmlab.recording import MIME

NOTEBOOKS = sorted(LAB.glob("notebooks/0[1-6]*.ipynb"))


def plan(count):
    return {f"run{n}": (NOTEBOOKS[n % len(NOTEBOOKS)], n // len(NOTEBOOKS)) for n in range(count)}


def plain_loop(runs, out):
    exporter = nbconvert.HTMLExporter(log=papermill.log.logger)
    for name, (notebook, seed) in runs.items():
        executed = papermill.execute_notebook(
            notebook, out / f"{name}.ipynb", {"seed": seed}, progress_bar=False
        )
        (out / f"{name}.html").write_text(exporter.from_notebook_node(executed)[0], encoding="utf-8")


def kmlab_run(runs, out):
    experiments = {
        name: {"notebook": str(path), "parameters": {"seed": seed}} for name, (path, seed) in runs.items()
    }
    (out / "experiments.yaml").write_text(json.dumps({"experiments": experiments}))
    subprocess.run([sys.executable, "-m", "kmlab", "run"], cwd=out, check=True)


def seconds(function, *arguments):
    began = time.perf_counter()
    function(*arguments)
    return round(time.perf_counter() - began, 2)


def products(path):
    """An executed notebook's recorded results and figures."""
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
    return [
        output.data[mime]
        for output in outputs
        for mime in (MIME, "image/png")
        if mime in output.get("data", {})
    ]


def compare(runs, out):
    for name in runs:
        (ours,) = out.glob(f"runs/{name}/*/notebook.ipynb")
        assert products(ours) == products(out / f"{name}.ipynb") != [], f"{name} differs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    runs = plan(parser.parse_args().runs)
    with tempfile.TemporaryDirectory() as warm, tempfile.TemporaryDirectory() as folder:
        kmlab_run(plan(len(NOTEBOOKS)), Path(warm))  # so that neither side waits for numba to compile
        out = Path(folder)
        plain, batch, rerun = (seconds(way, runs, out) for way in (plain_loop, kmlab_run, kmlab_run))
        compare(runs, out)
    figures = {"runs": len(runs), "plain_s": plain, "kmlab_s": batch, "speedup": round(plain / batch, 2)}
    print(json.dumps(figures | {"unchanged_rerun_s": rerun}))


if __name__ == "__main__":
    main()
