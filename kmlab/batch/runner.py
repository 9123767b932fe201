"""Run what is out of date, in parallel, and report on everything."""

import sys
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from . import plan, report, store
from .job import Job, Outcome, Workshop
from .lab import Lab, mirrored
from .remote import Cluster
from .run import Run
from .stamps import digest, software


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
    with store.claim(out):
        own = [out / name for name in {*store.REPORTS, *(run.folder.partition("/")[0] for run in runs)}]
        tops = {top for run in runs for top in (str(run.cwd), *run.inputs)}
        lab = Lab(experiments[0].home, tops, {str(each.resolve()) for each in (path, *own)})
        tools = software()
        made_from = {run: _ingredients(run, lab, tools) for run in runs}
        records = {run: record for run in runs if (record := store.load(out / run.folder))}
        for run, record in records.items():
            same = digest(record.get("ingredients")) == digest(made_from[run])
            if not (same and lab.unchanged(record["reads"]) and store.is_whole(out / run.folder, record)):
                record["status"] = report.OUTDATED
        due = [run for run in chosen if force or records.get(run, {}).get("status") != "ok"]
        alone = jobs == 1 or len(due) == 1
        try:
            with closing(_perform(due, lab, tools, jobs, scheduler)) as finished:
                for run, outcome in finished:
                    records[run] = _keep(out / run.folder, outcome, made_from[run], lab, alone)
                    if error := records[run]["error"]:
                        tqdm.write(f"FAILED {run.title}: {error}", file=sys.stderr)
        finally:
            report.write(out, {run: records.get(run, report.NOT_RUN) for run in runs})
    failed = sum(records[run]["status"] != "ok" for run in due)
    return Summary(len(due) - failed, len(chosen) - len(due), failed)


def _ingredients(run: Run, lab: Lab, tools: dict[str, Any]) -> dict[str, Any]:
    """What is known before a run. While this and what it read stay the same, it need not be repeated."""
    listed = [lab.stamp("tree" if path.is_dir() else "content", str(path)) for path in run.experiment.inputs]
    settings = {"notebook": run.experiment.notebook.digest, "parameters": run.injected}
    return settings | {"inputs": digest(listed), "lab": lab.digest} | tools


def _perform(
    due: list[Run], lab: Lab, tools: dict[str, Any], jobs: int | None, scheduler: str | None
) -> Generator[tuple[Run, Outcome]]:
    """Threads only wait for kernels. The main thread alone writes, so that a stopped run is never stored."""
    if not due:
        return
    workers: Cluster | Workshop
    if scheduler:
        layout = lab.layout({top for run in due for top in run.inputs})
        workers = Cluster(scheduler, layout, tools["code"], len(due))
        slots = jobs or workers.slots
    else:
        from joblib import cpu_count  # knows a container's limit

        slots = min(jobs or cpu_count(), len(due))
        workers = Workshop(lab.layout(), threads=max(1, cpu_count() // slots), warm=len(due) > 2 * slots)

    def attempt(run: Run) -> Outcome:
        places = mirrored(run.cwd), mirrored(lab.home), str(lab.home)
        job = Job(run.title, run.experiment.notebook.source, run.injected, run.experiment.timeout, *places)
        try:
            return workers.perform(job)
        except OSError:  # a full disk or a lost cluster would fail the other runs too
            raise
        except Exception as error:
            return Outcome(f"{type(error).__name__}: {error}")

    with ThreadPoolExecutor(slots) as pool, closing(workers), tqdm(total=len(due), unit="run") as bar:
        try:
            pending = {pool.submit(attempt, run): run for run in due}
            while pending:  # Windows hears Ctrl-C only between two waits
                for future in wait(pending, timeout=0.2, return_when=FIRST_COMPLETED).done:
                    yield pending.pop(future), future.result()
                    bar.update()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _keep(folder: Path, outcome: Outcome, ingredients: dict[str, Any], lab: Lab, alone: bool) -> store.Record:
    reads = lab.reads(outcome.seen)
    if any(ingredients[name] != now for name, now in software().items()):
        reads["unknown"] = {"kmlab or a package": "it changed during the batch"}
    if error := lab.clash(reads, bool(outcome.worker), alone):
        outcome = replace(outcome, error=error, results={}, claims=[])
    try:
        return store.save(folder, outcome, ingredients=ingredients, reads=reads)
    except PermissionError as error:  # one of its files is open in another program
        cause = f"{Path(error.filename).name}: {error.strerror}"
        return report.NOT_RUN | {"status": "failed", "error": cause}
