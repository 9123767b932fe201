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
    cwd: Path | None = None,
    timeout: float | None = None,
    kernels: Kernels | None = None,
    prelude: str = "",
) -> Executed:
    """Run `prelude` unseen, then a notebook (a file or its JSON) for at most `timeout` seconds in all."""
    if isinstance(source, Path):
        cwd, notebook = cwd or source.parent, nbformat.read(source, as_version=4)
    else:
        notebook = nbformat.from_dict(source)
    cell_number, deadline, cause = 0, 0.0, ""

    def on_start(**started: Any) -> None:
        nonlocal notebook, deadline
        notebook, deadline = started["notebook"], time.monotonic() + (timeout or 0)  # papermill's copy

    def seconds_left(cell: nbformat.NotebookNode) -> float | None:
        nonlocal cell_number
        cell_number += 1
        return max(0.001, deadline - time.monotonic()) if timeout else None

    def on_error(execute_reply: dict[str, Any], **_: Any) -> None:
        """papermill loses the cause of an error that has no traceback, and counts `sys.exit(0)` a success."""
        nonlocal cause
        cause = cause or "{ename}: {evalue}".format(**execute_reply["content"]).removesuffix(": ")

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
                on_cell_error=on_error,
                extra_arguments=[f"--IPKernelApp.code_to_run={prelude}"],
                store_widget_state=False,
                timeout_func=seconds_left,
                iopub_timeout=60,
                record_timing=False,
            )
        except papermill.PapermillExecutionError as failure:
            cause = cause or f"{failure.ename}: {failure.evalue}"
        except CellTimeoutError:
            cause = f"still running at the time limit of {timeout:g} s"
        except DeadKernelError:
            cause = "the kernel died, from a crash or for lack of memory"
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = list(_join_streams(cell.outputs))
            for output in cell.outputs:  # a widget has died with its kernel, and would hide its picture
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return Executed(notebook, f"cell {cell_number}: {cause}" if cause else None)


def _join_streams(outputs: list[nbformat.NotebookNode]) -> Iterator[nbformat.NotebookNode]:
    """Printed text arrives in pieces that depend on timing. Join neighbours; keep a progress bar's end."""
    for stream, group in itertools.groupby(outputs, key=lambda output: output.get("name")):
        if stream:
            text = re.sub(r"(?m)^.*\r(?=[^\n])", "", "".join(output.text for output in group))
            yield nbformat.v4.new_output("stream", name=stream, text=text)
        else:
            yield from group
