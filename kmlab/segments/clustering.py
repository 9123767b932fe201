"""`kmlab.cluster`: read a table, prepare it, divide its rows, and answer in the table's own terms."""

import os
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kmlab.choose import Choice
from kmlab.fit import Fit
from kmlab.tables import Column, Decision, Source, Table, listed, read_table

from . import describe
from .alternatives import Alternative, alternatives
from .atlas import Map, lay_out
from .gaps import nearest_centers
from .model import Assignment, Model, checked_names
from .prepare import Names, Prepared, prepare
from .profiles import Profile, profiles_of
from .wording import counted, shortened

MOST_LISTED = 12  # columns
FAR_OUT = 3  # Tukey's fence: so many times the range between the quartiles, beyond the upper one


def cluster(
    source: Source | Table,
    k: int | None = None,
    exclude: Names = None,
    missing: Any = None,
    trim: float = 0,
    names: Names = None,
    *,
    columns: Names = None,
    scale: str = "auto",
    seed: int = 0,
    **reading: Any,
) -> "Clustering":
    """Divide the rows of a file, DataFrame or array into segments.

    k        how many. By default as many as there are `names`, or else the most useful number.
    exclude  columns not to cluster on; `columns` names all those to cluster on.
    missing  values that stand for a gap. `reading` holds the other options of `read_table`.
    trim     the share of the rows to set aside as far from every segment.
    names    one for each segment, the largest first.
    """
    table = source if isinstance(source, Table) else read_table(source, missing=missing, **reading)
    if k is None and names is not None:
        k = len(checked_names(names))
    return Clustering(prepare(table, columns, exclude, scale, trim, seed), k).named(names)


class Clustering:
    """A table's segments. `prepared` holds the points that were clustered, and `fit` the result on them."""

    given_names: list[str] | None = None

    def __init__(self, prepared: Prepared, k: int | None) -> None:
        self.prepared, self.table, self.left_out = prepared, prepared.table, prepared.left_out
        self.columns, self.k_was_given = [feature.name for feature in prepared.features], k is not None
        if k is None and self.choice.division == self.choice.k and not prepared.trim:
            fit = self.choice.fit
        else:
            fit = prepared.fit(prepared.points, self.choice.division if k is None else k)
        self.fit, self.nearest, self.distances = _on_observed_values(fit, prepared)
        self.k, self.sizes = len(self.fit.centers), self.fit.sizes
        self.codes = np.full(len(prepared.used), -1)  # each row's segment, or -1
        self.codes[prepared.used] = self.fit.labels

    def with_k(self, k: int | None) -> "Clustering":
        """The same table at another k, without preparing it again."""
        return Clustering(self.prepared, k)

    def named(self, names: Names) -> "Clustering":
        """The same segments under these names, or with None under their automatic ones."""
        result = copy(self)
        result.given_names = None if names is None else checked_names(names)
        if names is not None and len(result.names) != self.k:
            raise ValueError(f"{counted(len(result.names), 'name')} given for {counted(self.k, 'segment')}")
        return result

    @property
    def choice(self) -> Choice:
        """The evidence for each k. With k given, it is gathered only if asked for."""
        return self.prepared.choice

    @property
    def clear(self) -> bool:
        """Whether these are groups that the rows fall into by themselves, and not slices of one cloud."""
        return self.k > 1 and bool(self.choice.verdict(self.k).clear)

    @property
    def model(self) -> Model:
        return replace(self._nameless, names=self.names)

    @property
    def assignment(self) -> Assignment:
        return replace(self._marked, names=self.names)

    @property
    def labels(self) -> pd.Series:
        """A segment for each row of the table, in order; <NA> if it has no values or was set aside."""
        return self._marked.labels

    @property
    def labelled(self) -> pd.DataFrame:
        """The table's rows with a `cluster` column added. Of a file, clustered numbers are numbers."""
        frame, labels = self.table.cells.copy(deep=False), self.labels
        for feature in () if self.table.grid.bare else self.prepared.features:
            if not feature.levels:
                frame[feature.name] = self.table.columns[feature.name].values
        frame[labels.name] = labels.array
        return frame

    @cached_property
    def centers(self) -> pd.DataFrame:
        """Each segment's mean in original units, or the commonest value of a category."""
        centers: dict[str, Any] = {}
        for feature in self.prepared.features:
            values = feature.read(self.table, feature.name)
            known = (self.codes >= 0) & ~np.isnan(values)
            codes, values = self.codes[known], values[known]
            if feature.levels:
                counts = [np.bincount(values[codes == j].astype(int)) for j in range(self.k)]
                centers[feature.name] = [feature.levels[c.argmax()] if c.any() else None for c in counts]
            else:
                rows = np.bincount(codes, minlength=self.k)
                centers[feature.name] = np.bincount(codes, values, self.k) / np.where(rows, rows, np.nan)
        return pd.DataFrame(centers).rename_axis("cluster")

    @cached_property
    def own_profiles(self) -> list[Profile]:
        """How the segments compare in the columns that were clustered."""
        return self._profiles({feature.name: not feature.levels for feature in self.prepared.features})

    @cached_property
    def other_profiles(self) -> list[Profile]:
        """And in the columns that were left out, where those can describe them."""
        columns = {name: self.table.columns[name] for name in self.left_out}
        numbers = {name for name, column in columns.items() if _measures(column)}
        groupings = {name for name, column in columns.items() if column.kind in ("category", "flag")}
        return self._profiles(
            {name: name in numbers for name in columns if name in numbers or name in groupings}
        )

    @staticmethod
    def most_telling(profiles: list[Profile], count: int = 40) -> list[Profile]:
        """Those in which the segments differ most, in the table's order."""
        best = np.argsort([-profile.explained for profile in profiles], kind="stable")[:count]
        return [profiles[i] for i in sorted(best)]

    @cached_property
    def short_names(self) -> dict[str, str]:
        """The clustered columns' names as figures and segments' names show them."""
        return shortened(self.columns)

    @property
    def names(self) -> list[str]:
        return self.given_names or describe.automatic_names(self._traits, self.short_names)

    @property
    def sentences(self) -> list[str]:
        """What sets each segment apart, with its figure against that of all segments together."""
        return [describe.sentence(found, j, self.short_names) for j, found in enumerate(self._traits)]

    @property
    def findings(self) -> list[str]:
        """What the columns that were left out say of the segments."""
        return describe.findings(self.other_profiles, self.names)

    @cached_property
    def alternatives(self) -> list[Alternative]:
        return alternatives(self.prepared, self.codes, self.short_names)

    @cached_property
    def map(self) -> Map:
        return lay_out(self.prepared, self.fit.labels, self.short_names)

    @property
    def verdict(self) -> str:
        """Whether the segments are natural groups, in the words of `choose_k`'s scale."""
        if self.k == 1:
            return "One segment, as you asked." if self.k_was_given else "The rows are too alike to divide."
        natural = self.choice.k
        if self.clear:
            meaning = "They are natural: the rows fall into them by themselves."
        elif natural == 1:
            meaning = "They sort the rows by likeness, but no natural gap marks their borders."
        else:
            meaning = "Some of their borders follow no natural gap."
        if natural not in (1, self.k):
            meaning += f" The most natural division has {natural}."
        return f"The {self.k} segments are {self.choice.verdict(self.k).words}. {meaning}"

    @property
    def scope(self) -> str:
        """What was clustered."""
        columns = listed([self.short_names[name] for name in self.columns], MOST_LISTED)
        return f"{self.table.name}: {self.sizes.sum():,} of {len(self.codes):,} rows, clustered on {columns}."

    @property
    def decisions(self) -> pd.DataFrame:
        """All that was decided for you, why, and the option that overrides it."""
        how = "as you asked" if self.k_was_given else "the most useful number on the evidence"
        made = [*self.table.decisions, *self.prepared.decisions, Decision("k", f"{self.k}, {how}", "-k")]
        if len(aside := self.table.places[self.prepared.used & (self.codes < 0)]):
            made.append(Decision(f"row {listed(aside + 1)}", "set aside as the farthest rows", "--trim"))
        return pd.DataFrame(made)

    def predict(self, source: Source, **options: Any) -> pd.Series:
        """The segment of each new row, prepared as the table was. Columns are matched by name."""
        return self.model.predict(source, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, for `kmlab.load` and `kmlab assign`."""
        self.model.save(path)

    def to_dict(self) -> dict[str, Any]:
        """What `kmlab cluster --json` prints."""
        rows = self.assignment.to_dict()
        profiles: dict[str, list[Any]] = {}
        for profile in self.other_profiles:
            means = [None if np.isnan(mean) else mean for mean in profile.means[:-1].tolist()]
            if profile.statistic == "share":
                entries = profiles.setdefault(profile.column, [{} for _ in means])
                for entry, share in zip(entries, means, strict=True):
                    entry[profile.level] = share
            else:
                profiles[profile.column] = means
        return {
            "rows": rows["rows"],
            "rows_used": int(self.sizes.sum()),
            "columns": self.columns,
            "left_out": self.left_out,
            "k": self.k,
            "clear": self.clear,
            "sizes": self.sizes.tolist(),
            "centers": self.centers.astype(object).where(self.centers.notna(), None).to_numpy().tolist(),
            "profiles": profiles,
        } | rows

    def __repr__(self) -> str:
        return f"{self.scope}\n{self.verdict}"

    @cached_property
    def _nameless(self) -> Model:
        kept = self.fit.labels >= 0
        if kept.all():
            own = [_fence(self.distances[self.fit.labels == j]) for j in range(self.k)]
            reach = np.maximum(own, _fence(self.distances))
        else:
            reach = np.full(self.k, (self.distances[kept].max() + self.distances[~kept].min()) / 2)
        schema, features = self.table.schema(self.columns), self.prepared.features
        return Model(schema, features, self.fit.centers, reach, not kept.all(), [], self.sizes.tolist())

    @cached_property
    def _marked(self) -> Assignment:
        used, points = self.prepared.used, self.prepared.observed
        return self._nameless.mark(self.table, used, points, self.nearest, self.distances)

    @cached_property
    def _traits(self) -> list[list[describe.Trait]]:
        return describe.traits(self.own_profiles, self.k)

    def _profiles(self, columns: dict[str, bool]) -> list[Profile]:
        each = (profiles_of(self.table, name, self.codes, self.k, number) for name, number in columns.items())
        return [profile for found in each for profile in found]


def _on_observed_values(fit: Fit, prepared: Prepared) -> tuple[Fit, np.ndarray, np.ndarray]:
    """The fit with each row labelled as the saved model will label it; each row's centre and distance."""
    nearest, distances = nearest_centers(prepared.observed, fit.centers)
    kept = np.count_nonzero(fit.labels >= 0)
    near = distances <= np.partition(distances, kept - 1)[kept - 1]
    sizes = np.bincount(nearest[near], minlength=len(fit.centers))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if order.tolist() != list(range(len(sizes))):  # the rows with gaps have changed the order of size
        fit = replace(fit, centers=fit.centers[order])
        nearest, distances = nearest_centers(prepared.observed, fit.centers)
    if prepared.has_gaps:
        fit = replace(fit, sse=float(np.square(prepared.points - fit.centers[nearest])[near].sum()))
    return replace(fit, labels=np.where(near, nearest, -1).astype(fit.labels.dtype)), nearest, distances


def _measures(column: Column) -> bool:
    """Whether a mean of the column says something. Of dates, only that of plain years does."""
    years = column.kind == "date" and column.numeric and np.nanmax(column.values) < 3000
    return years or column.kind == "measurement"


def _fence(distances: np.ndarray) -> float:
    """The distance beyond which a row is far. Where most rows are alike, quartiles alone are too strict."""
    low, high = np.quantile(distances, [0.25, 0.75])
    return max(high + FAR_OUT * (high - low), 2 * np.sqrt(np.mean(distances**2)), 1e-9)
