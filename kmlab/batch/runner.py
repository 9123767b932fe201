"""Run what is out of date, in parallel, and report on everything."""

import functools
import hashlib
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from . import plan, report, store
from .job import Job, Outcome
from .kernel import Kernels
from .remote import Cluster
from .run import Run, hash_file, software

MAX_INPUT_BYTES = 2 * 10**9  # of one run, which holds them in memory


class Summary(NamedTuple):
    ran: int
    reused: int
    failed: int


def run_batch(
    path: Path,
    out: Path,
    only: Sequence[str] = (),
    jobs: int | None = None,
    force: bool = False,
    scheduler: str | None = None,
) -> Summary:
    """Bring `out` up to date with the experiments in `path`."""
    experiments = plan.load(path)
    for name in only:
        plan.require_known(name, [each.name for each in experiments], "experiment")
    runs = [Run(each, point) for each in experiments for point in each.points()]
    chosen = [run for run in runs if not only or run.experiment.name in only]
    for run in chosen:
        if sum(file.stat().st_size for file in run.inputs.values()) > MAX_INPUT_BYTES:
            raise ValueError(f"{run.title}: its input files pass the limit of {MAX_INPUT_BYTES / 1e9:g} GB")
    with store.claim(out):
        tools, hash_once = software(), functools.cache(hash_file)
        records = {run: store.current(out / run.folder, run.ingredients(tools, hash_once)) for run in runs}
        due = [run for run in chosen if force or (records[run] or {}).get("status") != "ok"]
        try:
            if due:
                workers = (
                    Cluster(scheduler, tools["code"], jobs) if scheduler else ThisMachine(jobs, len(due))
                )
                _run_all(due, workers, tools, out, records)
        finally:
            report.write(out, records)
    failed = sum((records[run] or {})["status"] != "ok" for run in due)
    return Summary(len(due) - failed, len(chosen) - len(due), failed)


class ThisMachine:
    """Kernels on this machine, which divide its cores among them."""

    def __init__(self, jobs: int | None, runs: int) -> None:
        from joblib import cpu_count  # knows a container's limit

        self.slots = min(jobs or cpu_count(), runs)
        self.kernels = Kernels(threads=max(1, cpu_count() // self.slots), fork=True, warm=runs > self.slots)
        self.perform = functools.partial(Job.perform, kernels=self.kernels)
        self.close = self.kernels.close


def _run_all(
    due: list[Run],
    workers: ThisMachine | Cluster,
    tools: dict[str, Any],
    out: Path,
    records: dict[Run, store.Record | None],
) -> None:
    """Threads only wait for kernels. This thread alone writes, so that a stopped run is never stored."""

    def attempt(run: Run) -> tuple[dict[str, Any], Outcome]:
        # Hash the very bytes that the run gets, in case a file is edited during the batch.
        content = {path: path.read_bytes() for path in run.inputs.values()}
        ingredients = run.ingredients(tools, lambda path: hashlib.sha256(content[path]).hexdigest())
        inputs = {name: content[path] for name, path in run.inputs.items() if not Path(name).is_absolute()}
        job = Job(run.title, run.experiment.notebook.source, run.injected, inputs, run.experiment.timeout)
        try:
            outcome = workers.perform(job)
        except OSError:  # a full disk or a lost cluster would fail the other runs too
            raise
        except Exception as error:
            outcome = Outcome(f"{type(error).__name__}: {error}")
        if software() != tools:
            ingredients["code"] = "changed during the batch"  # the run may have used either
        return ingredients, outcome

    with ThreadPoolExecutor(workers.slots) as pool, closing(workers), tqdm(total=len(due), unit="run") as bar:
        try:
            pending = {pool.submit(attempt, run): run for run in due}
            for future in as_completed(pending):
                run = pending.pop(future)
                ingredients, outcome = future.result()
                records[run] = store.save(out / run.folder, ingredients, outcome)
                if outcome.error:
                    bar.write(f"FAILED {run.title}: {outcome.error}", file=sys.stderr)
                bar.update()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
