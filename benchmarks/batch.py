"""`kmlab run` against papermill and nbconvert on all cores, on the lab's own notebooks.

python benchmarks/batch.py [--runs 30] [--notebooks 1-6] [--unrelated 10000] [WAY ...]

The runs are the notebooks in turn, with rising seeds, in a lab that also holds unrelated files.
The ways are papermill (the two libraries in a pool of processes), commands (their command lines, in the
same pool), kmlab, and unforked (kmlab with fresh kernels, as on macOS and Windows).
kmlab alone draws the pages' offline players; set KMLAB_FILMS=1 to give papermill that work too.
Run it twice, as numba compiles in the first. The last line printed is JSON.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbconvert
import nbformat
import papermill

from kmlab.datasets import LAB
from kmlab.recording import MIME

UNFORKED = "import kmlab.batch.kernel as kernel; kernel.CAN_FORK = False; import kmlab.__main__"
WAYS = {
    "papermill": [__file__, "--plain", "libraries"],
    "commands": [__file__, "--plain", "commands"],
    "kmlab": ["-m", "kmlab", "run", "--out"],
    "unforked": ["-c", UNFORKED, "run", "--out"],
}


def make_lab(lab, notebooks, count, unrelated):
    runs = {f"run{n}": (notebooks[n % len(notebooks)].name, n // len(notebooks)) for n in range(count)}
    experiments = {
        name: {"notebook": file, "parameters": {"seed": seed}} for name, (file, seed) in runs.items()
    }
    (lab / "unrelated").mkdir(parents=True)
    for number in range(unrelated):
        (lab / "unrelated" / f"{number}.txt").write_bytes(b"x" * 1000)
    for notebook in notebooks:
        (lab / notebook.name).write_bytes(notebook.read_bytes())
    (lab / "experiments.yaml").write_text(json.dumps({"experiments": experiments}), encoding="utf-8")
    return runs


def libraries(notebook, seed, result):
    executed = papermill.execute_notebook(notebook, result, {"seed": seed}, progress_bar=False)
    page = nbconvert.HTMLExporter(log=papermill.log.logger).from_notebook_node(executed)[0]
    Path(result).with_suffix(".html").write_text(page, encoding="utf-8")


def commands(notebook, seed, result):
    run = ["papermill", notebook, result, "-p", "seed", str(seed), "--no-progress-bar"]
    for command in (run, ["nbconvert", "--to", "html", result]):
        subprocess.run([sys.executable, "-m", *command], check=True)


def plain_batch(way, out):
    Path(out).mkdir()
    with ProcessPoolExecutor() as pool:
        runs = json.loads(Path("experiments.yaml").read_bytes())["experiments"].items()
        jobs = [(run["notebook"], run["parameters"]["seed"], f"{out}/{name}.ipynb") for name, run in runs]
        list(pool.map(commands if way == "commands" else libraries, *zip(*jobs, strict=True)))


def seconds(way, lab, out):
    """Each way starts in a new process, as it would for a user."""
    began = time.perf_counter()
    subprocess.run([sys.executable, *WAYS[way], out], cwd=lab, check=True)
    return round(time.perf_counter() - began, 2)


def products(out, name):
    """An executed notebook's recorded results and figures."""
    (path,) = [*out.glob(f"{name}.ipynb"), *out.glob(f"{name}/*/notebook.ipynb")]
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
    return [out.data[mime] for out in outputs for mime in (MIME, "image/png") if mime in out.get("data", {})]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=["papermill", "kmlab"])
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--notebooks", default="1-6")
    parser.add_argument("--unrelated", type=int, default=10_000)
    args = parser.parse_args()
    notebooks = sorted(LAB.glob(f"notebooks/0[{args.notebooks}]*.ipynb"))
    with tempfile.TemporaryDirectory() as folder:
        lab, outs = Path(folder, "lab"), {way: Path(folder, way) for way in args.ways}
        runs = make_lab(lab, notebooks, args.runs, args.unrelated)
        figures = {f"{way}_s": seconds(way, lab, out) for way, out in outs.items()}
        if "kmlab" in outs:
            figures["unchanged_rerun_s"] = seconds("kmlab", lab, outs["kmlab"])
        for name in runs:
            first, *others = (products(out, name) for out in outs.values())
            assert first and all(other == first for other in others), f"{name} differs"
    print(json.dumps({"runs": len(runs)} | figures))


if __name__ == "__main__":
    plain_batch(*sys.argv[2:]) if "--plain" in sys.argv else main()
