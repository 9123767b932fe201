"""results.csv and index.html."""

import csv
import io
import itertools
from pathlib import Path
from typing import Any
from zlib import crc32

from ..pages.files import write_whole
from ..pages.templates import render
from .chart import charts
from .plan import Experiment
from .run import Run, as_text
from .store import Record

NOT_RUN: Record = {"status": "not run", "error": None, "results": {}, "claims": [], "files": {}}
MAX_FIGURES = 4
OWN_COLUMNS = ["experiment", "status", "error", "folder"]


def write(out: Path, found: dict[Run, Record | None]) -> None:
    records = {run: record or NOT_RUN for run, record in found.items()}
    groups = itertools.groupby(records.items(), key=lambda item: item[0].experiment)
    sections = [_section(out, experiment, list(rows)) for experiment, rows in groups]
    index = render(
        "index.html", title="kmlab runs", sections=sections, records=records.values(), brief=_brief
    )
    write_whole({out / "results.csv": _table(records), out / "index.html": index.encode()})


def _section(out: Path, experiment: Experiment, rows: list[tuple[Run, Record]]) -> dict[str, Any]:
    columns = list(dict.fromkeys(name for _, record in rows for name in record["results"]))
    drawn = [run for run, record in rows if record["status"] == "ok" and "figure.png" in record["files"]]
    # Runs with the same picture share one.
    drawn = list({crc32((out / run.folder / "figure.png").read_bytes()): run for run in drawn}.values())
    spread = {step * (len(drawn) - 1) // (MAX_FIGURES - 1) for step in range(MAX_FIGURES)}
    claims: dict[str, dict[str, list[Run]]] = {}
    for run, record in rows:
        for claim in record["claims"]:
            claims.setdefault(as_text(claim["says"]), {}).setdefault(as_text(claim["measured"]), []).append(
                run
            )
    return {
        "experiment": experiment,
        "rows": rows,
        "columns": columns,
        "claims": claims,
        "pictured": [drawn[at] for at in sorted(spread)] if drawn else [],
        "charts": charts(experiment.grid, [(run, record["results"]) for run, record in rows], columns),
    }


def _table(records: dict[Run, Record]) -> bytes:
    rows = []
    parameter_columns: dict[str, Any] = {}
    result_columns: dict[str, Any] = {}
    for run, record in records.items():
        parameters = _apart(run.parameters, OWN_COLUMNS, "parameter_")
        results = _apart(record["results"], [*OWN_COLUMNS, *parameters], "result_")
        own = [
            run.experiment.name,
            record["status"],
            record["error"],
            run.folder if record["files"] else None,
        ]
        rows.append(parameters | results | dict(zip(OWN_COLUMNS, own, strict=True)))
        parameter_columns |= parameters
        result_columns |= results
    columns = [OWN_COLUMNS[0], *(parameter_columns | result_columns), *OWN_COLUMNS[1:]]
    text = io.StringIO()
    csv.writer(text).writerows(
        map(_cell, line) for line in [columns, *(map(row.get, columns) for row in rows)]
    )
    return text.getvalue().encode(
        "utf-8" if text.getvalue().isascii() else "utf-8-sig"
    )  # Excel needs the BOM


def _apart(values: dict[str, Any], taken: list[str], prefix: str) -> dict[str, Any]:
    return {prefix + name if name in taken else name: value for name, value in values.items()}


def _cell(value: Any) -> str:
    """The apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return "" if value is None else as_text(value)


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_brief, value[:8])) + (", …]" if len(value) > 8 else "]")
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else as_text(value)[:200]
