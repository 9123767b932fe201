"""A result of `kmlab.cluster` as short texts and small tables, for a notebook, a page or a terminal.

It only lays out what the result knows, and imports nothing that clusters.
"""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kmlab.tables import listed

if TYPE_CHECKING:
    from IPython.display import HTML

    from kmlab.segments import Clustering

MOST_SHOWN, LONGEST_CELL = 8, 300  # columns; characters
MOST_FINDINGS = 5
TYPED_LENGTH = 13  # a float with more characters was computed, and is rounded for show
CELL_STYLE = "text-align: left; padding: .25em .6em; line-height: 1.4"


def overview(result: Clustering) -> str:
    """What was clustered, whether the segments are natural groups, and which rows are marked."""
    return "\n".join(filter(None, [result.scope, result.verdict, result.assignment.remarks]))


def evidence(result: Clustering) -> str:
    """Why this k, and how firm its segments are."""
    best = result.choice.division
    if result.k == 1:
        return f"The most useful division has {best} segments." * (best > 1)
    if best == result.k:
        why = f"Of the numbers of segments that were tried, {best} is the most useful."
    else:
        why = f"You chose {result.k} segments; left to itself, kmlab would make {best}."
    same = next(option.stability for option in result.alternatives if option.k == result.k)
    return f"{why} Segments found on resampled rows overlap these by {same:.0%}."


def clusters(result: Clustering) -> pd.DataFrame:
    """Each segment's name and size, and a sentence on what sets it apart."""
    table = {"name": result.names, "rows": result.sizes, "share": result.assignment.shares}
    table["what sets it apart, against all segments together"] = result.sentences
    return pd.DataFrame(table).rename_axis("cluster")


def left_out(result: Clustering) -> pd.DataFrame:
    """Each segment's shares and rates in the columns that were not clustered."""
    rows = [[p.title(), p.statistic, *p.texts] for p in result.most_telling(result.other_profiles)]
    return pd.DataFrame(rows, columns=["column", "figure", *result.names, "all"])


def alternatives(result: Clustering) -> pd.DataFrame:
    """The nearest other numbers of segments."""
    rows = [
        [f"{a.k}{' (in use)' * (a.k == result.k)}", a.sizes, f"{a.stability:.0%}", a.verdict, a.cut]
        for a in result.alternatives
    ]
    return pd.DataFrame(
        rows, columns=["segments", "sizes", "stability", "they are", "the last cut separates"]
    )


def typical_rows(result: Clustering, count: int = 3) -> pd.DataFrame:
    """The rows nearest to each centre. Rows with gaps come last, as they have fewer ways to differ."""
    distances, labels = result.distances, result.fit.labels
    distances = distances + np.isnan(result.prepared.observed).sum(axis=1) * distances.max()
    members = (np.flatnonzero(labels == j) for j in range(result.k))
    return _rows(result, np.concatenate([rows[_least(distances[rows], count)] for rows in members]))


def poor_fits(result: Clustering, count: int = 5) -> pd.DataFrame:
    """The rows that are farthest from every segment, if they are marked as far."""
    excess = result.distances / result.model.reach[result.nearest]
    far = [i for i in _least(-excess, count) if excess[i] > 1]
    table, why = _rows(result, np.array(far, int)), []
    for i, row in zip(far, np.flatnonzero(result.prepared.used)[far], strict=True):
        offsets = abs(result.prepared.observed[i] - result.fit.centers[result.nearest[i]])
        name = result.prepared.coordinates[np.nanargmax(offsets)].name
        why.append(
            f"far most of all in {result.short_names[name]}: {_text(result.table.cells[name].iloc[row])}"
        )
    table.insert(1, "why", why, allow_duplicates=True)
    return table


def decisions(result: Clustering) -> pd.DataFrame:
    """`result.decisions`, with one line for all that was decided alike."""
    alike: dict[tuple[str, str], list[str]] = {}
    for _, subject, choice, override in result.decisions.itertuples():
        alike.setdefault((choice, override), []).append(subject)
    lines = [(listed(subjects, 30), *how) for how, subjects in alike.items()]
    return pd.DataFrame(lines, columns=["subject", "choice", "override"])


def as_text(result: Clustering) -> str:
    """The findings and the decisions, for a terminal."""
    groups = [
        f"{j:>3}  {name}: {rows:,} row{'s' * (rows > 1)} ({share})\n     {words}"
        for j, name, rows, share, words in clusters(result).itertuples()
    ]
    options = [
        f"  k = {a.k}: {a.sizes}; stability {a.stability:.0%}" + f"; separates {a.cut}" * bool(a.cut)
        for a in result.alternatives
    ]
    made = [f"  {what}: {why} [{how}]" for _, what, why, how in decisions(result).itertuples()]
    parts = [
        [overview(result)],
        groups,
        result.findings[:MOST_FINDINGS],
        [evidence(result), *options],
        ["Decisions [and how to override them]", *made],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if any(lines))


def as_html(frame: pd.DataFrame) -> str:
    """A whole table, in which users' text stays text: escaped, and hidden from Jupyter's maths."""
    if frame.empty:
        return "<p>None.</p>"
    if frame.index.name:
        frame = frame.reset_index(allow_duplicates=True)

    def cell(value: object, tag: str = "td") -> str:
        text = _text(value)
        text = f"{value:.6g}" if isinstance(value, float) and len(text) > TYPED_LENGTH else text
        room = f"min-width: {min(len(text) // 3, 16)}em" if len(text) > 18 else "white-space: nowrap"
        return f'<{tag} style="{CELL_STYLE}; {room}">{html.escape(text)}</{tag}>'

    head = "".join(cell(name, "th") for name in frame.columns)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in frame.to_numpy(object))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="mathjax_ignore tex2jax_ignore" style="overflow-x: auto">{table}</div>'


def show(frame: pd.DataFrame) -> HTML:
    from IPython.display import HTML

    return HTML(as_html(frame))


def _text(cell: object) -> str:
    if pd.isna(cell) is True:
        return ""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"


def _least(scores: np.ndarray, count: int) -> np.ndarray:
    return pd.Series(scores).nsmallest(count).index.to_numpy()


def _rows(result: Clustering, points: np.ndarray) -> pd.DataFrame:
    """The table's own cells for some clustered rows, under the row numbers that a spreadsheet shows."""
    table, rows = result.table, np.flatnonzero(result.prepared.used)[points]
    telling = [profile.column for profile in result.most_telling(result.own_profiles, MOST_SHOWN)]
    shown = {*list(result.left_out)[:3], *telling}
    cells = table.cells.iloc[rows][[name for name in table.cells if name in shown]].astype(object).map(_text)
    cells = cells.rename(columns=result.short_names)
    cells.insert(0, "cluster", result.labels.array[rows], allow_duplicates=True)
    return cells.set_axis(pd.Index(table.places[rows] + 1, name="row"))
