"""The output folder: a folder for each run, whose run.json says what made it and that it is whole."""

import itertools
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

from filelock import FileLock, Timeout

from ..pages.files import write_whole
from ..pages.links import with_links
from .job import Outcome

FORMAT = 2  # of the folder and its records; later releases must go on reading every earlier one
MARKER = ".kmlab-runs.json"
REPORTS = ["index.html", "results.csv", "results-new.csv"]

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
        if (stored := _read(marker).get("format", 0)) > FORMAT:
            raise ValueError(f"{out} was written by a newer kmlab; upgrade, or choose another --out")
        if stored < FORMAT:
            write_whole({marker: json.dumps({"format": FORMAT}).encode()})
        yield
    finally:
        lock.release()


def load(folder: Path) -> Record | None:
    record = _read(folder / "run.json")
    return record if record.keys() >= {"status", "error", "results", "claims", "files"} else None


def is_whole(folder: Path, record: Record) -> bool:
    """Whether no file is missing or cut. A reader may have added notes to the notebook."""
    return all(
        (folder / name).is_file() and (name == "notebook.ipynb" or (folder / name).stat().st_size == size)
        for name, size in record["files"].items()
    )


def save(folder: Path, outcome: Outcome, **made_from: Any) -> Record:
    """Replace the folder's run. A file that somebody has edited stays, as NAME.edited-1."""
    record = {"format": FORMAT, "status": "failed" if outcome.error else "ok", **made_from, **vars(outcome)}
    record["files"] = {name: len(content) for name, content in outcome.files.items()}
    record["checksums"] = {name: crc32(content) for name, content in outcome.files.items()}
    del record["seen"]
    old = load(folder) or {"files": {}}
    files = {folder / name: outcome.files.get(name) for name in old["files"] | outcome.files}
    files = {path: new for path, new in files.items() if path.resolve().is_relative_to(folder.resolve())}
    for path in [path for path in files if path.is_file() and path != folder / "page.html"]:
        name, content = path.relative_to(folder).as_posix(), path.read_bytes()
        checksum = old.get("checksums", {}).get(name, crc32(content))  # format 1 has only sizes
        if (len(content), crc32(content)) != (old["files"].get(name), checksum):
            spares = (path.with_stem(f"{path.stem}.edited-{count}") for count in itertools.count(1))
            files[kept := next(spare for spare in spares if not spare.exists())] = content
            print(f"\nKeeping your changes as {kept}", file=sys.stderr)
    _write(folder, record, files)
    return record


def link_page(folder: Path, record: Record, links: dict[str, str]) -> None:
    """Lead the page's links to the lessons of today, which may change while the run stays up to date."""
    if record.get("links") != links and "page.html" in record["files"]:
        page = with_links((folder / "page.html").read_bytes().decode(), links).encode()
        record["links"], record["files"]["page.html"] = links, len(page)
        _write(folder, record, {folder / "page.html": page})


def _write(folder: Path, record: Record, files: Mapping[Path, bytes | None]) -> None:
    write_whole({**files, folder / "run.json": json.dumps(record, indent=1).encode()}, folder / "run.json")


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
