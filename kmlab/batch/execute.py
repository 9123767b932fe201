"""One notebook through papermill, in a clean kernel."""

import itertools
import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from .kernel import Kernels

for name in ("papermill", "asyncio"):  # failures are returned, not printed
    logging.getLogger(name).addHandler(logging.NullHandler())


class Executed(NamedTuple):
    notebook: nbformat.NotebookNode  # as far as it got
    error: str | None  # such as "cell 4: ValueError: k must be at least 1"


def execute(
    source: Path | Mapping[str, Any],
    parameters: Mapping[str, Any] | None = None,
    *,
    cwd: Path | None = None,
    timeout: float | None = None,
    kernels: Kernels | None = None,
) -> Executed:
    """Run a notebook, given as a file or as its JSON, for at most `timeout` seconds in all."""
    if isinstance(source, Path):
        cwd, notebook = cwd or source.parent, nbformat.read(source, as_version=4)
    else:
        notebook = nbformat.from_dict(source)
    started: dict[str, Any] = {"notebook": notebook}
    cell_number = 0

    def on_start(notebook: nbformat.NotebookNode) -> None:
        started.update(notebook=notebook, time=time.monotonic())  # papermill's copy, which it fills in

    def seconds_left(cell: nbformat.NotebookNode) -> float | None:
        nonlocal cell_number
        cell_number += 1
        return max(0.001, started["time"] + timeout - time.monotonic()) if timeout else None

    error = None
    with (
        nullcontext(kernels) if kernels else closing(Kernels()) as kernels,
        kernels.manager_class() as manager,
    ):
        try:
            papermill.execute_notebook(
                notebook,
                None,
                dict(parameters or {}),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                kernel_manager_class=manager,
                shutdown_kernel="immediate",
                resources={"metadata": {"path": str((cwd or Path()).resolve())}},
                on_notebook_start=on_start,
                timeout_func=seconds_left,
                iopub_timeout=60,
                record_timing=False,
            )
        except papermill.PapermillExecutionError as failure:
            error = f"cell {failure.exec_count}: {failure.ename}: {failure.evalue}"
        except CellTimeoutError:
            error = f"cell {cell_number}: still running at the time limit of {timeout:g} s"
        except DeadKernelError:
            error = f"cell {cell_number}: the kernel died"
    for cell in started["notebook"].cells:
        if cell.cell_type == "code":
            cell.outputs = list(_join_streams(cell.outputs))
    return Executed(started["notebook"], error)


def _join_streams(outputs: list[nbformat.NotebookNode]) -> Iterator[nbformat.NotebookNode]:
    """Printed text arrives in pieces that depend on timing. Join neighbours; keep a progress bar's end."""
    for stream, group in itertools.groupby(outputs, key=lambda output: output.get("name")):
        if stream:
            text = re.sub(r"(?m)^.*\r(?=[^\n])", "", "".join(output.text for output in group))
            yield nbformat.v4.new_output("stream", name=stream, text=text)
        else:
            yield from group
