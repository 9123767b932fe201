"""A clustering's two files: notebook 07 run on it and exported, and the user's table with its clusters."""

import ast
import io
import os
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from .datasets import LAB
from .pages.files import write_whole
from .segments import Clustering
from .tables.write import labelled_file

NOTEBOOK = LAB / "notebooks" / "07_your_data.ipynb"


def write_report(result: Clustering, out: str | os.PathLike[str] | None = None) -> list[Path]:
    """Write `report.html` and the labelled table to `out`, by default NAME_clusters. Returns their paths."""
    from .pages.notebook import to_html

    table = result.table
    folder = Path(out or f"{Path(table.name).stem}_clusters").expanduser()
    name, content = labelled_file(table, result.labels)
    paths = [folder / "report.html", folder / name]
    for path in paths:
        if table.path and table.path.exists() and path.exists() and path.samefile(table.path):
            raise ValueError(f"{path} is the input, which is never overwritten: give another --out")
    page = to_html(_run_notebook(result), f"Clusters in {table.name}", hide_code=True)
    write_whole(dict(zip(paths, [page.encode(errors="replace"), content], strict=True)))
    return paths


def _run_notebook(result: Clustering) -> Any:
    """Run the notebook's cells here, where the result already is: a kernel would have to compute it again."""
    import nbformat
    from IPython.core.formatters import DisplayFormatter

    notebook, formatter = nbformat.read(NOTEBOOK, as_version=4), DisplayFormatter()
    notebook.cells = [cell for cell in notebook.cells if "not-in-report" not in cell.metadata.get("tags", [])]
    names: dict[str, Any] = {"result": result}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            statements = ast.parse(cell.source).body
            last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else "None"
            with redirect_stdout(io.StringIO()) as printed:
                exec(ast.unparse(ast.Module(statements, [])), names)
                value = eval(last if isinstance(last, str) else ast.unparse(last), names)
            cell.outputs = [nbformat.v4.new_output("stream", text=printed.getvalue())] * bool(printed.tell())
            if value is not None:
                data, metadata = formatter.format(value)
                cell.outputs.append(nbformat.v4.new_output("display_data", data, metadata=metadata))
    return notebook
