"""Batches that are killed, doubled or spread over a Dask cluster."""

import json
import os
import signal
from contextlib import ExitStack

import psutil
import pytest
from labs import GATED, ended, results, started, wait_for, write_lab, write_notebook

from kmlab.batch.runner import run_batch

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def gate(tmp_path, monkeypatch):
    (gate := tmp_path / "gate").mkdir()
    monkeypatch.setenv("GATE", str(gate))
    return gate


def waiting_kernels(gate, count):
    wait_for(lambda: len(list(gate.glob("[3-9].*"))) >= count)
    return [psutil.Process(int(mark.suffix[1:])) for mark in gate.glob("[3-9].*")]


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_batch_leaves_no_process_and_resumes_to_the_same_table(tmp_path, gate, stop):
    path, out = write_lab(tmp_path, GATED, settings="grid: {k: [1, 2, 3, 4, 5]}"), tmp_path / "runs"
    (scratch := tmp_path / "tmp").mkdir()
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(scratch)}}
    options["preexec_fn"] = lambda: signal.signal(
        signal.SIGINT, signal.SIG_DFL
    )  # a background job ignores it
    with started("kmlab", "run", "--jobs", 2, **options) as batch:
        kernels = waiting_kernels(gate, 2)
        wait_for(lambda: len(list(out.glob("*/*/run.json"))) == 2)
        family = psutil.Process(batch.pid).children(recursive=True)
        assert set(kernels) <= set(family)
        batch.send_signal(signal.Signals[stop])
        assert batch.wait() == (130 if stop == "SIGINT" else -9)
        assert "Traceback" not in batch.stdout.read()
    wait_for(lambda: all(map(ended, family)), seconds=30)
    assert not list(gate.glob("5.*"))
    if psutil.LINUX:
        assert not list(scratch.iterdir())
    (gate / "open").touch()
    assert run_batch(path, out, jobs=3) == (3, 2, 0)
    assert run_batch(path, tmp_path / "whole", jobs=5) == (5, 0, 0)
    assert (out / "results.csv").read_bytes() == (tmp_path / "whole/results.csv").read_bytes()


def test_a_second_call_waits_and_then_reuses_the_first(tmp_path, gate):
    write_lab(tmp_path, GATED)
    with started("kmlab", "run", cwd=tmp_path) as first:
        waiting_kernels(gate, 1)
        with started("kmlab", "run", cwd=tmp_path) as second:
            assert "Waiting for another" in second.stdout.readline()
            (gate / "open").touch()
            assert "1 ran" in first.communicate()[0]
            assert "0 ran, 1 up to date" in second.communicate()[0]
    assert len(list(gate.glob("3.*"))) == 1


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


def test_a_worker_with_other_code_refuses_the_job():
    pytest.importorskip("distributed")
    from kmlab.batch.remote import _perform

    assert "other kmlab code" in _perform(None, "batch", "another digest").error


def test_a_malformed_scheduler_address_is_named(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(ValueError, match="unknown address scheme 'tpc'"):
        run_batch(write_lab(tmp_path), tmp_path / "out", scheduler="tpc://127.0.0.1:8786")


def test_a_kernel_that_was_not_forked_ends_with_its_parent(tmp_path, gate):
    with started("kmlab", "refresh", write_notebook(tmp_path / "n.ipynb", GATED)) as refresh:
        (kernel,) = waiting_kernels(gate, 1)
        refresh.kill()
    wait_for(lambda: ended(kernel), seconds=30)
