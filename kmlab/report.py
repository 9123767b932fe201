"""The files that a clustering or an assignment leaves: a page to read, the labelled table and the model."""

import os
import re
from pathlib import Path

from .pages.files import write_results
from .plots.colors import color
from .proof import assess
from .segments import Assignment, Clustering
from .segments.model import FILE_NAME
from .tables import Table, explain, labelled_file

Folder = str | os.PathLike[str] | None
ROW_NAME = r"\D{1,40}"  # a longer cell is a remark, and one with digits a code


def write_report(result: Clustering, out: Folder = None, force: bool = False) -> list[Path]:
    """Write `report.html` and the labelled table to `out`, by default NAME_clusters. Returns their paths.

    `model.json` goes beside them. Only with `force` are files replaced that may hold somebody's work.
    """
    table = result.table
    name, content = labelled_file(table, result.assignment.added)
    files = {"report.html": page(result, name).encode(errors="replace"), name: content}
    folder = _folder(out, table, "clusters")
    return write_results(folder, files | {FILE_NAME: result.model.to_json()}, table, force)[:2]


def write_assignment(assignment: Assignment, out: Folder = None, force: bool = False) -> Path:
    """Write the labelled table to `out`, by default NAME_assigned."""
    table = assignment.table
    name, content = labelled_file(table, assignment.added, "assigned")
    return write_results(_folder(out, table, "assigned"), {name: content}, table, force)[0]


def page(result: Clustering, labelled: str) -> str:
    """The report. Its figures are HTML and SVG, as loading matplotlib would take longer than all the rest."""
    from .pages.templates import render

    return render(
        "report.html",
        result=result,
        explain=explain,
        color=color,
        examples=_examples(result),
        labelled=labelled,
        tightness=_tightness(result),
    )


def _tightness(result: Clustering) -> str:
    """How near to the best the segments are, where a moment's work can prove it."""
    if result.k == 1 or result.prepared.trim or (proof := assess(result.prepared.points, result.fit)).weak:
        return ""
    rows = "these rows, as they were scaled" + " and their gaps filled" * result.prepared.has_gaps
    return (
        f"It has proved that no other division of {rows}, into {result.k} segments is more than "
        f"{proof.within} tighter, by the sum of squared distances from the centres."
    )


def _examples(result: Clustering) -> dict[int, str]:
    """Each segment's most typical rows by name, if a column names the rows."""
    rows = explain.typical_rows(result)
    clusters = rows.iloc[:, 0]
    for name, cells in rows.iloc[:, 1:].items():
        words = name in result.left_out and result.table.columns[name].kind in ("text", "id")
        if words and cells.is_unique and all(re.fullmatch(ROW_NAME, cell) for cell in cells):
            return {j: ", ".join(cells[clusters == j]) for j in range(result.k)}
    return {}


def _folder(out: Folder, table: Table, ending: str) -> Path:
    return Path(out or f"{Path(table.name).stem}_{ending}").expanduser()
