"""`kmlab.cluster`: read a table, prepare it, choose k, and answer in the table's own terms."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kmlab.fit import kmeans

from ..tables.formats import Source
from ..tables.grid import Decision, listed
from ..tables.table import Table, read_table
from .prepare import Prepared, prepare

if TYPE_CHECKING:
    from kmlab.choose import Choice


def cluster(
    source: Source | Table,
    k: int | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    scale: str = "auto",
    seed: int = 0,
    **reading: Any,
) -> "Clustering":
    """Find the groups in a file, DataFrame or array. `reading` holds the options of `read_table`."""
    table = source if isinstance(source, Table) else read_table(source, **reading)
    return Clustering(table, prepare(table, columns, scale), k, seed)


class Clustering:
    """A table's clusters. `prepared` holds the points that were clustered, and `fit` the result on them."""

    def __init__(
        self, table: Table, prepared: Prepared, k: int | None, seed: int, choice: "Choice | None" = None
    ) -> None:
        self.table, self.prepared, self.seed, self._choice = table, prepared, seed, choice
        self.columns, self.left_out, self.k_was_given = prepared.columns, prepared.left_out, k is not None
        self.fit = self.choice.fit if k is None else kmeans(prepared.points, k, seed=seed)
        self.k, self.sizes = len(self.fit.centers), self.fit.sizes

    def with_k(self, k: int | None) -> "Clustering":
        """The same table at another k, without preparing it again."""
        return Clustering(self.table, self.prepared, k, self.seed, self._choice)

    @property
    def choice(self) -> "Choice":
        """The evidence for each k. With k given, it is gathered only if asked for."""
        from kmlab.choose import choose_k

        self._choice = self._choice or choose_k(self.prepared.points, seed=self.seed)
        return self._choice

    @cached_property
    def labels(self) -> pd.Series:
        """A cluster for each row of the table, in order; <NA> where a value is missing."""
        return _labels(self.table, self.prepared.used, self.fit.labels)

    @cached_property
    def centers(self) -> pd.DataFrame:
        """Each cluster's mean, in original units."""
        sums = [np.bincount(self.fit.labels, column, self.k) for column in self.prepared.values.T]
        return pd.DataFrame((sums / self.sizes).T, columns=self.columns).rename_axis("cluster")

    @cached_property
    def standing(self) -> np.ndarray:
        """How many standard deviations each centre lies from the overall mean, after preparation."""
        points = self.prepared.points
        return (self.fit.centers - points.mean(axis=0)) / np.where(np.ptp(points, 0), points.std(axis=0), 1)

    @property
    def labelled(self) -> pd.DataFrame:
        """The table's rows with a `cluster` column added. Of a file, the clustered columns are numbers."""
        frame = self.table.cells.copy(deep=False)
        for name in () if self.table.grid.bare else self.columns:
            frame[name] = self.table.columns[name].values
        frame[self.labels.name] = self.labels.array
        return frame

    @property
    def decisions(self) -> pd.DataFrame:
        """All that was decided for you, why, and the option that overrides it."""
        how = "as you asked" if self.k_was_given else "chosen on the evidence"
        made = [*self.table.decisions, *self.prepared.decisions, Decision("k", f"{self.k}, {how}", "-k")]
        return pd.DataFrame(made)

    def predict(self, source: Source, **reading: Any) -> pd.Series:
        """The cluster of each new row, prepared as the table was. Columns are matched by name."""
        table = read_table(source, like=self.table, **reading)
        names = list(table.columns)
        if names == [f"column {j + 1}" for j in range(len(self.columns))]:  # nameless, and just as many
            found = names
        else:
            known = {name.casefold(): name for name in names} | {name: name for name in names}
            found = [known.get(name) or known.get(name.casefold(), "") for name in self.columns]
        if lacking := [name for name, match in zip(self.columns, found, strict=True) if not match]:
            raise ValueError(f"the new rows have no column {listed(lacking)}")
        values = np.array([table.columns[name].values for name in found]).T
        used = ~np.isnan(values).any(axis=1)
        labels = self.fit.predict(self.prepared.scaler(values[used])) if used.any() else np.empty(0, int)
        return _labels(table, used, labels)

    def to_dict(self) -> dict[str, Any]:
        """What `kmlab cluster --json` prints."""
        return {
            "rows": len(self.labels),
            "rows_used": len(self.fit.labels),
            "columns": self.columns,
            "left_out": self.left_out,
            "k": self.k,
            "sizes": self.sizes.tolist(),
            "centers": self.centers.to_numpy().tolist(),
            "labels": self.labels.to_numpy(object, na_value=None).tolist(),
        }

    def __repr__(self) -> str:
        from ..tables.explain import overview

        return overview(self)


def _labels(table: Table, used: np.ndarray, labels: np.ndarray) -> pd.Series:
    spread = np.zeros(len(used), np.int64)
    spread[used] = labels
    taken = {name.casefold() for name in table.cells}
    name = next(name for name in chain(["cluster"], map("cluster_{}".format, count(2))) if name not in taken)
    return pd.Series(pd.arrays.IntegerArray(spread, ~used), table.cells.index, name=name)
