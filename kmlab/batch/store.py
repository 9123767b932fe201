"""The output folder: a folder for each run, whose run.json says what made it and that it is whole."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..pages.files import write_whole
from .job import Outcome

FORMAT = 1  # of the folder and its records; later releases must go on reading it
MARKER = ".kmlab-runs.json"
REPORTS = ["index.html", "results.csv"]

Record = dict[str, Any]


@contextmanager
def claim(out: Path) -> Iterator[None]:
    """Have the folder to oneself. The system frees the lock when a process dies."""
    marker = out / MARKER
    if (theirs := [name for name in REPORTS if (out / name).exists()]) and not marker.exists():
        raise ValueError(f"{out / theirs[0]} was not written by kmlab; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".kmlab-runs.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another kmlab run to finish with {out}", file=sys.stderr)
        lock.acquire()
    try:
        if not marker.exists():
            write_whole({marker: json.dumps({"format": FORMAT}).encode()})
        if _read(marker).get("format", FORMAT) > FORMAT:
            raise ValueError(f"{out} was written by a newer kmlab; upgrade, or choose another --out")
        yield
    finally:
        lock.release()


def current(folder: Path, ingredients: dict[str, Any]) -> Record | None:
    """The folder's record, if it was made from these ingredients and none of its files is missing or cut."""
    record = _read(folder / "run.json")
    same = json.dumps(record.get("ingredients"), sort_keys=True) == json.dumps(ingredients, sort_keys=True)
    if not same or not record.keys() >= {"status", "error", "results", "claims", "files"}:
        return None
    for name, size in record["files"].items():
        # Jupyter rewrites a notebook that is opened, perhaps with the reader's notes.
        if not (folder / name).is_file() or (
            name != "notebook.ipynb" and (folder / name).stat().st_size != size
        ):
            return None
    return record


def save(folder: Path, ingredients: dict[str, Any], outcome: Outcome) -> Record:
    seal = folder / "run.json"
    record = {"format": FORMAT, "status": "failed" if outcome.error else "ok", "ingredients": ingredients}
    record |= vars(outcome) | {"files": {name: len(content) for name, content in outcome.files.items()}}
    outdated = _read(seal).get("files", {}).keys() - outcome.files.keys()
    files = {folder / name: content for name, content in outcome.files.items()}
    write_whole(files | {seal: json.dumps(record, indent=1).encode()}, seal)
    for name in outdated:
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    return record


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
