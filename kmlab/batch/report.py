"""results.csv and index.html."""

import csv
import io
import itertools
import os
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..pages.files import write_whole
from ..pages.links import NEXT
from ..pages.templates import render
from .chart import chart, spread
from .plan import Experiment
from .run import SEEDS, Run, as_text
from .store import Record, link_page

NOT_RUN: Record = {"status": "not run", "error": None, "results": {}, "claims": [], "files": {}}
OUTDATED = "out of date"
MAX_FIGURES = 4
OWN_COLUMNS = ["experiment", "status", "error", "folder"]


def write(out: Path, records: dict[Run, Record]) -> None:
    groups = itertools.groupby(records.items(), key=lambda item: item[0].experiment)
    sections = [_section(experiment, dict(rows)) for experiment, rows in groups]
    _link_lessons(out, records)
    index = render(
        "index.html", title="kmlab runs", sections=sections, records=records, brief=_brief, spread=spread
    )
    write_whole({out / "index.html": index.encode()})
    table = _table({run: NOT_RUN if old["status"] == OUTDATED else old for run, old in records.items()})
    usual, spare = out / "results.csv", out / "results-new.csv"
    try:
        write_whole({} if usual.exists() and usual.read_bytes() == table else {usual: table})
    except PermissionError:
        write_whole({spare: table})
        print(f"{usual} is open in another program, so the table is in {spare.name}", file=sys.stderr)
    else:
        with suppress(PermissionError):
            spare.unlink(missing_ok=True)


def _link_lessons(out: Path, records: dict[Run, Record]) -> None:
    """A notebook's page is its run with the defaults, or else its first good one."""
    pages = defaultdict(list)
    for run in [run for run, record in records.items() if "page.html" in record["files"]]:
        pages[run.cwd / run.experiment.notebook.path.name].append(run)
    lessons = {}
    for path, runs in pages.items():
        best = min(runs, key=lambda run: (records[run]["status"] != "ok", not run.has_defaults))
        lessons[path] = f"../../{quote(best.folder)}/page.html"
    for (path, runs), following in itertools.zip_longest(pages.items(), list(lessons.values())[1:]):
        near = {to: page for to, page in lessons.items() if to.drive == path.drive}
        links = {Path(os.path.relpath(to, path.parent)).as_posix(): page for to, page in near.items()}
        for run in [run for run in runs if records[run]["status"] != OUTDATED]:
            link_page(out / run.folder, records[run], links | ({NEXT: following} if following else {}))


def _section(experiment: Experiment, rows: dict[Run, Record]) -> dict[str, Any]:
    good = {run: record for run, record in rows.items() if record["status"] == "ok"}
    pictures = {record["checksums"].get("figure.png"): run for run, record in good.items()}
    drawn = [run for checksum, run in pictures.items() if checksum]  # runs with the same picture share one
    steps = {step * (len(drawn) - 1) // (MAX_FIGURES - 1) for step in range(MAX_FIGURES)}
    claims: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    numbers: dict[str, dict[Run, float]] = defaultdict(dict)
    settings: dict[str, list[Run]] = defaultdict(list)
    for run, record in good.items():
        settings[run.setting()].append(run)
        for claim in record["claims"]:
            claims[as_text(claim["says"])][as_text(claim["measured"])].append(run)
        for name, value in record["results"].items():
            if isinstance(value, int | float):
                numbers[name][run] = value
    varied = {name: heights for name, heights in numbers.items() if len(set(heights.values())) > 1}
    swept = [name for name in experiment.swept if len({as_text(run.parameters[name]) for run in good}) > 1]
    axes = [name for name in swept if name not in SEEDS] or [""]
    return {
        "experiment": experiment,
        "rows": rows.items(),
        "columns": list(dict.fromkeys(name for record in rows.values() for name in record["results"])),
        "claims": claims,
        "pictured": [drawn[at] for at in sorted(steps)] if drawn else [],
        "charts": [(name, axis, chart(varied[name], axis)) for name in varied for axis in axes],
        "numbers": numbers,
        "over_seeds": settings if len(settings) < len(good) else {},
    }


def _table(records: dict[Run, Record]) -> bytes:
    rows = []
    parameter_columns: dict[str, Any] = {}
    result_columns: dict[str, Any] = {}
    for run, record in records.items():
        parameters = _apart(run.parameters, OWN_COLUMNS, "parameter_")
        results = _apart(record["results"], [*OWN_COLUMNS, *parameters], "result_")
        own = [run.experiment.name, record["status"], record["error"], run.folder if record["files"] else ""]
        rows.append(parameters | results | dict(zip(OWN_COLUMNS, own, strict=True)))
        parameter_columns |= parameters
        result_columns |= results
    columns = [OWN_COLUMNS[0], *(parameter_columns | result_columns), *OWN_COLUMNS[1:]]
    text = io.StringIO()
    csv.writer(text).writerows(
        map(_cell, line) for line in [columns, *(map(row.get, columns) for row in rows)]
    )
    encoding = "utf-8" if text.getvalue().isascii() else "utf-8-sig"  # Excel needs the BOM
    return text.getvalue().encode(encoding)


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
