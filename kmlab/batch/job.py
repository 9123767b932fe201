"""A run as bytes in and bytes out, so that the same code serves this machine and a cluster."""

import base64
import os
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..recording import FILM, FILMS_WANTED, MIME
from .kernel import Kernels
from .lab import Layout
from .stamps import Seen
from .workspace import Workspace


@dataclass(frozen=True)
class Job:
    title: str
    source: dict[str, Any]
    parameters: dict[str, Any]
    timeout: float
    folder: str  # the notebook's, as `lab.mirrored` names it
    home: str  # and the lab's
    real_home: str


@dataclass(frozen=True)
class Outcome:
    error: str | None
    results: dict[str, Any] = field(default_factory=dict)
    claims: list[dict[str, str]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    seen: list[Seen] = field(default_factory=list)
    seconds: float = 0.0
    worker: dict[str, Any] | None = None  # the versions on a cluster's worker


class Workshop:
    """One machine's kernels, and a copy of the lab for each run that is under way."""

    def __init__(self, layout: Layout, threads: int, warm: bool) -> None:
        self.layout, self.idle = layout, list[Workspace]()
        self.kernels = Kernels(threads, fork=True, warm=warm, env={FILMS_WANTED: "1"})
        self.close = self.kernels.close

    def perform(self, job: Job) -> Outcome:
        # These take over a second to import, which passes while the fork server warms up.
        import nbformat

        from ..pages.notebook import hide_paths, to_html
        from .execute import execute

        try:
            space = self.idle.pop()
        except IndexError:
            space = Workspace(tempfile.mkdtemp(dir=self.kernels.folder, prefix=""), self.layout)
        began, cwd, home = time.monotonic(), Path(space.root, job.folder), Path(space.root, job.home)
        watch = f"__import__('kmlab.batch.watch').batch.watch.Watch({space.root!r});"
        notebook, error = execute(job.source, job.parameters, cwd, job.timeout, self.kernels, watch)
        notebook, error = hide_paths([notebook, error], str(home), job.real_home)
        files = {"page.html": to_html(notebook, job.title, cwd).encode(errors="replace")}
        seen, written = space.collect(home)
        with suppress(PermissionError):  # then the next run makes a new one
            space.restore()
            self.idle.append(space)
        files |= {_stored_as(path, cwd): content for path, content in written.items()}
        for bundle in _bundles(notebook.cells, FILM):
            del bundle[FILM]
        files["notebook.ipynb"] = nbformat.writes(notebook).encode(errors="replace")
        main = [cell for cell in notebook.cells if "main-figure" in cell.metadata.get("tags", [])]
        if figures := _bundles(main, "image/png") or _bundles(notebook.cells, "image/png"):
            files["figure.png"] = base64.b64decode(figures[0]["image/png"])
        records = [] if error else [bundle[MIME] for bundle in _bundles(notebook.cells, MIME)]
        results = {name: value for record in records for name, value in record["results"].items()}
        claims = [claim for record in records for claim in record["claims"]]
        return Outcome(error, results, claims, files, seen, round(time.monotonic() - began, 2))


def _bundles(cells: list[Any], mime: str) -> list[Any]:
    return [out.data for cell in cells for out in cell.get("outputs", []) if mime in out.get("data", {})]


def _stored_as(path: str, cwd: Path) -> str:
    """Such as files/a.txt for a.txt, and files/up-1/a.txt for ../a.txt."""
    parts = Path(os.path.relpath(path, cwd)).parts
    ups = parts.count("..")
    return "/".join(["files", *([f"up-{ups}"] if ups else []), *parts[ups:]])
