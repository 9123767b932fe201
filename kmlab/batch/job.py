"""A run as bytes in and bytes out, so that the same code serves this machine and a cluster."""

import base64
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..recording import MIME
from .kernel import Kernels


@dataclass(frozen=True)
class Outcome:
    error: str | None
    results: dict[str, Any] = field(default_factory=dict)
    claims: list[dict[str, str]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    seconds: float = 0.0
    worker: dict[str, Any] | None = None  # the versions on a cluster's worker


@dataclass(frozen=True)
class Job:
    title: str
    source: dict[str, Any]
    parameters: dict[str, Any]
    inputs: dict[str, bytes]  # by path from the notebook's folder
    timeout: float

    def perform(self, kernels: Kernels) -> Outcome:
        """Run in a folder that holds only the inputs, so no result rests on an unwatched file."""
        # These take over a second to import, which passes while the fork server warms up.
        import nbformat

        from ..pages.notebook import to_html
        from .execute import execute

        began = time.monotonic()
        with kernels.scratch() as scratch:
            depth = max((Path(name).parts.count("..") for name in self.inputs), default=0)
            cwd = Path(scratch, *["notebook"] * depth).resolve()
            cwd.mkdir(parents=True, exist_ok=True)
            given = {(cwd / name).resolve(): content for name, content in self.inputs.items()}
            for path, content in given.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            notebook, error = execute(
                self.source, self.parameters, cwd=cwd, timeout=self.timeout, kernels=kernels
            )
            files = {
                f"files/{path.relative_to(cwd if path.is_relative_to(cwd) else root).as_posix()}": content
                for root in [Path(scratch).resolve()]
                for path in root.rglob("*")
                if path.is_file() and "__pycache__" not in path.parts
                if (content := path.read_bytes()) != given.get(path)
            }
        files["notebook.ipynb"] = nbformat.writes(notebook).encode()
        files["page.html"] = to_html(notebook, self.title).encode()
        main = [cell for cell in notebook.cells if "main-figure" in cell.metadata.get("tags", [])]
        if figures := _outputs(main, "image/png") or _outputs(notebook.cells, "image/png"):
            files["figure.png"] = base64.b64decode(figures[0])
        records = _outputs(notebook.cells, MIME)
        if error := error or _incomplete(notebook.cells, records):
            if "FileNotFoundError" in error:
                error += " (a run sees only its input files: list others under 'inputs')"
            return Outcome(error, files=files)
        results = {name: value for record in records for name, value in record["results"].items()}
        claims = [claim for record in records for claim in record["claims"]]
        return Outcome(None, results, claims, files, round(time.monotonic() - began, 2))


def _outputs(cells: list[Any], mime: str) -> list[Any]:
    return [
        out.data[mime] for cell in cells for out in cell.get("outputs", []) if mime in out.get("data", {})
    ]


def _incomplete(cells: list[Any], records: list[Any]) -> str | None:
    """papermill counts `sys.exit(0)` as success."""
    for cell in cells:
        if cell.metadata.get("papermill", {}).get("exception"):
            return f"cell {cell.execution_count}: SystemExit: the notebook stopped early"
    return None if records else "the notebook never called kmlab.record(...)"
