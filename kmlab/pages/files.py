"""Writing files so that they change together or not at all, and so that nobody's work is replaced."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kmlab.tables import Table

RECORD = ".kmlab-written.json"  # for each set of results in a folder: its input, and its files' digests
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def write_whole(files: Mapping[Path, bytes | None], seal: Path | None = None) -> None:
    """Write all the files aside, then move them into place, or put the old ones back. None removes a file.

    `seal` is the one among them that vouches for the others: it goes first and comes back last.
    """
    order = sorted(files, key=lambda path: path == seal)
    drafts = {path: path.with_name(f".{path.name}.kmlab-draft") for path in order}
    copies = {path: path.with_name(f".{path.name}.kmlab-old") for path in order if path.is_file()}
    changed: dict[Path, None] = {}
    try:
        for path in order:
            if (content := files[path]) is not None:
                _write(drafts[path], content, path)
        for path, copy in copies.items():
            with _in_use(path):
                shutil.copy2(path, copy)
        if seal and seal in copies:
            seal.unlink()
            changed[seal] = None
        for path in order:
            with _in_use(path):
                path.unlink(missing_ok=True) if files[path] is None else drafts[path].replace(path)
            changed[path] = None
    except BaseException:
        for path in reversed(changed):
            copies[path].replace(path) if path in copies else path.unlink(missing_ok=True)
        raise
    finally:
        for spare in filter(Path.exists, [*drafts.values(), *copies.values()]):
            spare.unlink()


def write_results(
    folder: Path, files: Mapping[str, bytes], table: "Table", force: bool = False
) -> list[Path]:
    """Write a table's results, by name, in place of the earlier set. Returns their paths.

    Only what kmlab wrote for the same input, and nobody has edited, is replaced without `force`.
    """
    source, sets = _identity(table, folder), _recorded(folder)
    # A table of another format under the same name would pass for part of these results.
    names = {*files} | {Path(n).stem + s for n in files if n.endswith(TABLE_SUFFIXES) for s in TABLE_SUFFIXES}
    earlier = [one for one in sets if names & one["files"].keys()]
    names = names.union(*(one["files"] for one in earlier))
    doomed = [folder / name for name in sorted(names) if Path(name).name == name and (folder / name).exists()]
    for path in list(doomed):
        if table.path and table.path.exists() and path.samefile(table.path):
            if path.name in files:
                raise ValueError(f"{path} is the input, which is never overwritten: give another --out")
            doomed.remove(path)
        elif not force and (why := _worth_keeping(path, source, earlier)):
            raise ValueError(f"{path} {why}: give another --out, or --force to replace it")
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    sets = [*(one for one in sets if one not in earlier), {"input": source, "files": digests}]
    new = {**files, RECORD: json.dumps({"format": 1, "sets": sets}, indent=1).encode()}
    write_whole(dict.fromkeys(doomed) | {folder / name: content for name, content in new.items()})
    return [folder / name for name in files]


def _write(draft: Path, content: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def _in_use(path: Path) -> Iterator[None]:
    """Windows denies access to a file that a program holds open."""
    try:
        yield
    except OSError as error:
        advice = "; if it is open in Excel or another program, close it and try again"
        cause = f"{error.strerror or error}{advice * isinstance(error, PermissionError)}"
        raise OSError(error.errno or 13, cause, str(path)) from error


def _identity(table: "Table", folder: Path) -> str:
    """A file is known by its way from the folder, so it may be updated and both may move. Else by content."""
    if table.path is None:
        return f"{table.name} ({hashlib.sha256(table.cells.to_csv().encode()).hexdigest()[:12]})"
    path, folder = table.path.resolve(), folder.resolve()
    way = Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path
    return way.as_posix() + (f", sheet {table.grid.sheet}" if table.grid.sheet else "")


def _recorded(folder: Path) -> list[dict[str, Any]]:
    try:
        sets = json.loads((folder / RECORD).read_bytes())["sets"]
        return [{"input": one["input"], "files": dict(one["files"])} for one in sets]
    except (OSError, ValueError, LookupError, TypeError):  # then nothing is known to be kmlab's own
        return []


def _worth_keeping(path: Path, source: str, earlier: list[dict[str, Any]]) -> str | None:
    written = next((one for one in earlier if path.name in one["files"]), None)
    if written is None:
        return "is there already, and may hold somebody's work"
    if written["input"] != source:
        return f"holds the results of another input, {written['input']}"
    with _in_use(path):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
    return None if digest == written["files"][path.name] else "has been edited since it was written"
