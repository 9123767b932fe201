"""Batches that are killed, doubled or spread over a Dask cluster."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import Mock

import psutil
import pytest
from labs import GATED, ended, results, started, wait_for, write_lab, write_notebook

from kmlab.batch import runner
from kmlab.batch.job import Workshop
from kmlab.batch.runner import run_batch


@pytest.fixture
def gate(tmp_path_factory, monkeypatch):
    gate = tmp_path_factory.mktemp("gate")  # outside the lab
    monkeypatch.setenv("GATE", str(gate))
    return gate


def waiting_kernels(gate, count):
    wait_for(lambda: len(list(gate.glob("[3-9].*"))) >= count)
    return [psutil.Process(int(mark.suffix[1:])) for mark in gate.glob("[3-9].*")]


def press_ctrl_c(process):
    if os.name == "posix":
        return process.send_signal(signal.SIGINT)
    join_and_press = (
        "FreeConsole(); k.AttachConsole({}); k.SetConsoleCtrlHandler(0, 1); k.GenerateConsoleCtrlEvent(0, 0)"
    )
    code = f"import ctypes; k = ctypes.windll.kernel32; k.{join_and_press.format(process.pid)}"
    subprocess.run([sys.executable, "-c", code], check=False)


@pytest.mark.parametrize("stop", [press_ctrl_c, subprocess.Popen.kill])
def test_a_stopped_batch_leaves_no_process_and_resumes_to_the_same_table(tmp_path, gate, stop):
    path, out = write_lab(tmp_path, GATED, settings="grid: {k: [2, 3, 4, 5]}"), tmp_path / "runs"
    (scratch := tmp_path / ".tmp").mkdir()
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(scratch)}}
    if os.name == "posix":  # a background job ignores Ctrl-C
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        options["creationflags"] = subprocess.CREATE_NEW_CONSOLE
    with started("kmlab", "run", "--jobs", 2, **options) as batch:
        kernels = waiting_kernels(gate, 2)
        wait_for(lambda: len(list(out.glob("*/*/run.json"))) == 1)
        family = psutil.Process(batch.pid).children(recursive=True)
        assert set(kernels) <= set(family)
        stop(batch)
        assert (batch.wait(10) == 130) == (stop is press_ctrl_c)
        assert "Traceback" not in batch.stdout.read()
    wait_for(lambda: all(map(ended, family)), seconds=30)
    assert not list(gate.glob("5.*"))
    if psutil.LINUX:
        assert not list(scratch.iterdir())
    (gate / "open").touch()
    assert run_batch(path, out, jobs=3) == (3, 1, 0)
    assert run_batch(path, tmp_path / "whole", jobs=4) == (4, 0, 0)
    assert (out / "results.csv").read_bytes() == (tmp_path / "whole/results.csv").read_bytes()


def test_a_second_call_waits_and_then_reuses_the_first(tmp_path, gate):
    code = GATED.replace('k >= 3 and not (gate / "open").exists()', '(gate / f"{k}.{os.getpid()}").exists()')
    write_lab(tmp_path, code)  # it waits on a file of its own: any other would have changed under it
    with started("kmlab", "run", cwd=tmp_path) as first:
        waiting_kernels(gate, 1)
        with started("kmlab", "run", cwd=tmp_path) as second:
            assert "Waiting for another" in second.stdout.readline()
            next(gate.iterdir()).unlink()
            assert "1 ran" in first.communicate()[0]
            assert "0 ran, 1 up to date" in second.communicate(timeout=60)[0]


def test_a_dask_cluster_gives_the_same_table_though_a_worker_is_killed(tmp_path, gate):
    pytest.importorskip("distributed")
    code = "import os\nkmlab.record(read=open(data_path).read(), copied=not os.path.isabs(data_path))"
    settings = "parameters: {data_path: data.txt}\ngrid: {k: [1, 2, 3, 4, 5]}"
    path = write_lab(tmp_path / "lab", code, GATED, settings=settings)
    (tmp_path / "lab/data.txt").write_text("shipped")
    with ExitStack() as stack:

        def dask(name, *arguments):
            (folder := tmp_path / name).mkdir()
            log = stack.enter_context((folder / "log").open("w"))
            loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            return stack.enter_context(started("dask", *arguments, *loopback, cwd=folder, stdout=log))

        contact = tmp_path / "scheduler.json"
        dask("scheduler", "scheduler", "--port", 0, "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        doomed = dask("a", "worker", address, "--nthreads", 1, "--no-nanny")
        dask("b", "worker", address, "--nthreads", 1)
        wait_for(lambda: all("Registered to" in (tmp_path / name / "log").read_text() for name in "ab"))
        batch = stack.enter_context(
            started("kmlab", "run", "--scheduler", address, "--jobs", 5, cwd=path.parent)
        )
        kernels = waiting_kernels(gate, 2)
        family = psutil.Process(doomed.pid).children(recursive=True)
        assert len(set(kernels) & set(family)) == 1
        doomed.kill()
        wait_for(lambda: all(map(ended, family)), seconds=30)
        (gate / "open").touch()
        assert "5 ran" in batch.communicate()[0]
        for mark in gate.iterdir():
            mark.unlink()
        with started("kmlab", "run", "--scheduler", address, "--out", "killed", cwd=path.parent) as batch:
            kernels = waiting_kernels(gate, 1)
            batch.kill()
        wait_for(lambda: all(map(ended, kernels)), seconds=30)
        (gate / "open").touch()
    rows = results(path.parent / "runs")
    assert [(row["square"], row["read"], row["copied"]) for row in rows] == [
        (str(k * k), "shipped", "true") for k in range(1, 6)
    ]
    run_batch(path, tmp_path / "local", jobs=5)
    assert rows == results(tmp_path / "local")


@pytest.mark.parametrize("may_link", [True, False])
def test_a_worker_needs_none_of_this_machines_files(tmp_path, monkeypatch, may_link):
    class Worker(Workshop):
        """It gets what a cluster gets, but no path of this machine leads anywhere."""

        def __init__(self, address, layout, code, runs):
            lost = {
                name: (kind, f"/absent{to}")
                for name, (kind, to) in layout.items()
                if kind in ("link", "copy")
            }
            super().__init__(layout | lost, threads=1, warm=False)
            self.slots = 1

        def perform(self, job):
            return replace(super().perform(job), worker={"python": "3"})

    monkeypatch.setattr(runner, "Cluster", Worker)
    if not may_link:
        monkeypatch.setattr(os, "symlink", Mock(side_effect=OSError("A required privilege is not held")))
    code = "import glob\nkmlab.record(read=[open(file).read() for file in glob.glob(name + '/*.txt')])"
    project, names = tmp_path / "project", ["lab/parts", "listed", "forgotten"]
    settings = f"inputs: [../listed]\ngrid: {{name: {[f'../../{name}' for name in names]}}}"
    path = write_lab(project / "lab", code, settings=settings)
    for name in names:
        (project / name).mkdir()
        (project / name / "x.txt").write_text(name)
    assert [run_batch(path, tmp_path / "runs", scheduler="a") for _ in range(2)] == [(2, 0, 1), (0, 2, 1)]
    rows = results(tmp_path / "runs")
    assert [row["read"] for row in rows] == ['["lab/parts"]', '["listed"]', ""]
    assert "does not have" in rows[2]["error"] and "forgotten" in rows[2]["error"]


def test_a_worker_with_other_code_refuses_the_job():
    pytest.importorskip("distributed")
    from kmlab.batch.remote import _perform

    assert "other kmlab code" in _perform(None, {}, "batch", "another digest", False).error


def test_a_malformed_scheduler_address_is_named(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(ValueError, match="unknown address scheme 'tpc'"):
        run_batch(write_lab(tmp_path), tmp_path / "out", scheduler="tpc://127.0.0.1:8786")


def test_a_kernel_that_was_not_forked_ends_with_its_parent(tmp_path, gate):
    with started("kmlab", "refresh", write_notebook(tmp_path / "n.ipynb", GATED)) as refresh:
        (kernel,) = waiting_kernels(gate, 1)
        refresh.kill()
    wait_for(lambda: ended(kernel), seconds=30)
