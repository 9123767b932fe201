"""A clustering in words and small tables."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kmlab.choose import stability
from kmlab.metrics import silhouette, silhouettes

from ..choose.evidence import STRONG
from .grid import listed

if TYPE_CHECKING:
    from IPython.display import HTML

    from ..segments import Clustering

WEAK, APART = 0.35, 0.6  # silhouettes; k-means scores about 0.35 when it cuts up one round cloud in a plane
NOTABLE, STRIKING = 0.4, 1.2  # standard deviations from the overall mean
MOST_SHOWN = 12  # columns
CELL_STYLE = "text-align: left; padding: .2em .6em; line-height: 1.4"


def number(value: float) -> str:
    """Four digits or the whole part, whichever is more."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def overview(result: Clustering) -> str:
    """What was clustered, and how far the result can be trusted."""
    rows, used, columns = len(result.labels), len(result.fit.labels), listed(result.columns, MOST_SHOWN)
    return f"{result.table.name}: {used:,} of {rows:,} rows, clustered on {columns}.\n{verdict(result)}"


def verdict(result: Clustering) -> str:
    if result.k == 1:
        if result.k_was_given:
            return "One cluster, as you asked."
        advice = f" To divide them anyway, try k = {result.choice.runner_up}." * bool(result.choice.runner_up)
        return f"There are no clear clusters: the rows are best seen as one group.{advice}"
    points, labels = result.prepared.points, result.fit.labels
    score = silhouette(points, labels, result.seed)
    finding = f"The {result.k} clusters are {{}} (silhouette {score:.2f})"
    # In many dimensions even distinct groups have low silhouettes, so the evidence for k counts too.
    distinct = result.k == result.choice.k and result.choice.table["score"][result.k] > STRONG
    if result.choice.k == 1 or (score < WEAK and not distinct):
        return finding.format("weak") + ": they divide the rows, but are not clearly separate groups."
    some = np.random.default_rng(0).permutation(len(points))[:3000]
    some = np.union1d(some, np.unique(labels, return_index=True)[1])  # so that no cluster is missed
    scores = pd.Series(silhouettes(points[some], labels[some])).groupby(labels[some])
    blurred = np.flatnonzero((scores.mean() < min(WEAK, 0.7 * score)) & (scores.size() > 2)).tolist()
    caveat = f", except for cluster{'s' * (len(blurred) > 1)} {listed(blurred)}" * bool(blurred)
    degree = "well separated" if score > APART else "distinct" if distinct else "moderately separated"
    return finding.format(degree) + f"{caveat}."


def evidence(result: Clustering) -> str:
    """What the data says of k, whatever k was asked for."""
    choice, lines = result.choice, [result.choice.summary]
    if choice.runner_up and str(choice.runner_up) not in choice.summary.split():
        lines.append(f"The runner-up is k = {choice.runner_up}.")
    if result.k > 1:
        same = (
            choice.stability
            if result.k == choice.k
            else stability(result.prepared.points, result.k, result.seed)
        )
        lines.append(f"At k = {result.k}, clusters found on resampled rows overlap these by {same:.0%}.")
    return "\n".join(lines)


def clusters(result: Clustering) -> pd.DataFrame:
    """Each cluster's size, and a sentence on what sets it apart."""
    overall, sentences = result.sizes @ result.centers.to_numpy() / result.sizes.sum(), []
    for z, centre in zip(result.standing, result.centers.to_numpy(), strict=True):
        traits = [
            f"{'very ' * int(abs(z[j]) > STRIKING)}{'high' if z[j] > 0 else 'low'} {result.columns[j]} "
            f"({number(centre[j])} against {number(overall[j])})"
            for j in np.argsort(-abs(z), kind="stable")[:3]
            if abs(z[j]) > NOTABLE and z[j] * (centre[j] - overall[j]) > 0  # on a log scale they may disagree
        ]
        sentence = ", ".join(traits) or "near the overall mean in every column"
        sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
    shares = [f"{share:.1%}" for share in result.sizes / result.sizes.sum()]
    table = {"rows": result.sizes, "share": shares, "what sets it apart from the overall mean": sentences}
    return pd.DataFrame(table).rename_axis("cluster")


def typical_rows(result: Clustering, count: int = 3) -> pd.DataFrame:
    """The rows nearest to each centre."""
    distance, labels = _distances(result), result.fit.labels
    members = (np.flatnonzero(labels == j) for j in range(result.k))
    return _rows(result, np.concatenate([_least(distance[m], count, m) for m in members]))


def poor_fits(result: Clustering, count: int = 5) -> pd.DataFrame:
    """The rows that lie far out in their cluster, and those that lie between two."""
    points, fit, distance = result.prepared.points, result.fit, _distances(result)
    usual, everyone = np.sqrt(fit.sse / len(points)) or 1, np.arange(len(points))
    far = [i for i in _least(-distance, count, everyone) if distance[i] > 2 * usual]
    reasons = {}
    for i in far:
        column = result.columns[abs(points[i] - fit.centers[fit.labels[i]]).argmax()]
        reasons[i] = (
            f"{distance[i] / usual:.1f} times the usual distance from its centre, most of all in {column}"
        )
    if result.k > 1:
        rival, margin = np.empty(len(points), int), np.empty(len(points))
        for block in np.array_split(everyone, len(points) * result.k // 10**6 + 1):
            rows, centers = points[block] - fit.centers[0], fit.centers - fit.centers[0]
            squares = (rows**2).sum(1)[:, None] - 2 * rows @ centers.T + (centers**2).sum(1)
            squares[np.arange(len(block)), fit.labels[block]] = np.inf
            rival[block], margin[block] = squares.argmin(1), np.sqrt(abs(squares.min(1)))
        margin /= np.maximum(distance, 1e-9 * usual)
        torn = [i for i in _least(margin, count, everyone) if margin[i] < 1.1]
        reasons = reasons | {i: f"nearly as close to cluster {rival[i]}" for i in torn if i not in reasons}
    table = _rows(result, np.array(list(reasons), int))
    table.insert(1, "why", list(reasons.values()), allow_duplicates=True)
    return table


def as_text(result: Clustering) -> str:
    """The findings and the decisions, for a terminal."""
    groups = [
        f"{j:>3}: {n:,} rows ({share}). {words}" for j, n, share, words in clusters(result).itertuples()
    ]
    decisions = [f"  {what}: {why} [{how}]" for _, what, why, how in result.decisions.itertuples()]
    finding = [overview(result), evidence(result)] if result.k > 1 else [overview(result)]
    return "\n".join([*finding, "", *groups, "", "Decisions [and how to override them]", *decisions])


def as_html(frame: pd.DataFrame) -> str:
    """A whole table, in which users' text stays text: escaped, and hidden from Jupyter's maths."""
    if frame.empty:
        return "<p>None.</p>"
    if frame.index.name:
        frame = frame.reset_index(allow_duplicates=True)

    def cell(value: object, tag: str = "td") -> str:
        text = "" if pd.isna(value) is True else number(value) if isinstance(value, float) else str(value)
        room = "min-width: 18em" if len(text) > 30 else "white-space: nowrap"
        return f'<{tag} style="{CELL_STYLE}; {room}">{html.escape(text)}</{tag}>'

    head = "".join(cell(name, "th") for name in frame.columns)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in frame.to_numpy(object))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="mathjax_ignore tex2jax_ignore" style="overflow-x: auto">{table}</div>'


def show(frame: pd.DataFrame) -> HTML:
    from IPython.display import HTML

    return HTML(as_html(frame))


def _distances(result: Clustering) -> np.ndarray:
    offsets = result.fit.centers[result.fit.labels]
    offsets -= result.prepared.points
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


def _least(scores: np.ndarray, count: int, items: np.ndarray) -> np.ndarray:
    return items[pd.Series(scores).nsmallest(count).index]


def _rows(result: Clustering, points: np.ndarray) -> pd.DataFrame:
    """The table's own cells for some clustered rows, under the row numbers that a spreadsheet shows."""
    table, rows = result.table, np.flatnonzero(result.prepared.used)[points]
    shown = {*list(result.left_out)[:3], *result.columns[:MOST_SHOWN]}
    cells = table.cells.iloc[rows][[name for name in table.cells if name in shown]]
    cells = cells.map(lambda cell: cell[:60] + "…" if isinstance(cell, str) and len(cell) > 60 else cell)
    cells.insert(0, "cluster", result.fit.labels[points], allow_duplicates=True)
    return cells.set_axis(pd.Index(table.places[rows] + 1, name="row"))
