"""Tiny labs for the batch's tests."""

import csv
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import nbformat
import psutil

DEFAULTS = 'k = 3\nrate = 0.5\nname = "a=b #c"\nsearch = True\nks = [3, 4]\ndata_path = None\nseed = 0'
TOKEN = "import uuid\nkmlab.record(token=uuid.uuid4().hex)"  # differs whenever the notebook really runs

# Leaves its pid in $GATE, and from k = 3 on waits there for a file named "open".
GATED = """\
import os, pathlib, time
gate = pathlib.Path(os.environ["GATE"])
(gate / f"{k}.{os.getpid()}").touch()
while k >= 3 and not (gate / "open").exists():
    time.sleep(0.02)
kmlab.record(square=k * k)"""


def write_notebook(path, *sources, defaults=DEFAULTS):
    cells = [nbformat.v4.new_code_cell(defaults, metadata={"tags": ["parameters"]})]
    cells += [nbformat.v4.new_code_cell(source) for source in ("import kmlab", *sources)]
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


def write_lab(folder, *sources, settings=""):
    """A lab with one experiment, "e". `settings` are its other lines."""
    write_notebook(folder / "notebooks" / "n.ipynb", *sources)
    lines = ["notebook: notebooks/n.ipynb", *settings.splitlines()]
    path = folder / "experiments.yaml"
    path.write_text("experiments:\n  e:\n" + "".join(f"    {line}\n" for line in lines), encoding="utf-8")
    return path


def results(out):
    with (out / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@contextmanager
def started(*arguments, **options):
    """`python -m ARGUMENTS`, killed with its children at the end."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **pipes | options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
