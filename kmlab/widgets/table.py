"""Upload a table, tick its columns, slide k and name the segments."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets

from kmlab.plots.profiles import cluster_map
from kmlab.plots.style import Picture
from kmlab.segments import Clustering, cluster
from kmlab.segments.scaling import SCALES
from kmlab.tables import Table, explain
from kmlab.widgets.live import Live, button, dropdown, slider
from kmlab.widgets.source import TableSource, in_controls, text_box


class TableExplorer(Live):
    """Controls over a clustering; `result` is the one on show.

    `save(result)` writes one out and names the files. It is given `out` and `force` if the user sets them.
    """

    def __init__(self, result: Clustering, save: Callable[..., list[Path]] | None = None) -> None:
        self.result, self.table, self._adopting = result, result.table, False
        self.source = TableSource(result.table, self._adopt)
        self.ticks = ipywidgets.HBox(layout={"flex_flow": "row wrap", "max_height": "12em", "width": "100%"})
        self.k = slider("k", result.k, 1, 12)
        self.trim = slider("trim", float(result.prepared.trim), 0, 0.2, 0.01)
        self.scale = dropdown("scale", result.prepared.scale, SCALES)
        self.names = text_box("names", "one for each segment, with commas between", "37em")
        self.names.value = ", ".join(f'"{n}"' if "," in n else n for n in result.given_names or [])
        self.folder, self.replace = text_box("folder", "NAME_clusters"), _checkbox("replace", False)
        self.details = ipywidgets.HTML()
        self._offer_columns(result.columns)
        rows = [
            [self.source],
            [self.ticks],
            [self.k, button("Choose k for me", self._choose_k), self.trim],
            [self.scale, self.names],
        ]
        if save:  # in a box of their own, as they change nothing in the picture
            saving = [button("Save the report", lambda: self._save(save)), self.folder, self.replace]
            rows.append([ipywidgets.HBox(saving)])
        super().__init__(self._show, rows)
        self.children = (*self.children, self.details)  # type: ignore[has-type]

    @property
    def upload(self) -> ipywidgets.FileUpload:
        return self.source.upload

    def refresh(self, _change: object = None) -> None:
        if not self._adopting:
            super().refresh()

    def _adopt(self, table: Table) -> None:
        """Make the controls match a new table, even if none of its columns is chosen by itself."""
        self.table, self._adopting, columns = table, True, []
        self.names.value = ""
        try:
            self.result = cluster(table, **self._settings())
            columns = self.result.columns
            self._slide_to(self.result.k)
        finally:
            self._offer_columns(columns)
            self._adopting = False
            self._redraw()

    def _offer_columns(self, ticked: list[str]) -> None:
        names = [name for name, column in self.table.columns.items() if column.usable]
        self.boxes = {name: _checkbox(name, name in ticked) for name in names}
        for box in self.boxes.values():
            box.observe(self.refresh, "value")
        self.ticks.children = list(self.boxes.values())

    def _settings(self) -> dict:
        return {"scale": self.scale.value, "trim": self.trim.value, "seed": self.result.prepared.seed}

    def _slide_to(self, k: int) -> None:
        self.k.max = max(self.k.max, k + 5)
        self.k.value = k

    def _cluster(self, k: int | None) -> Clustering:
        """The result that the controls ask for, with no more work than their change needs."""
        columns = [name for name, box in self.boxes.items() if box.value]
        if not columns:
            raise ValueError("tick the columns to cluster on")
        result, settings = self.result, self._settings()
        same = result.table is self.table and set(columns) == set(result.columns)
        if not same or any(getattr(result.prepared, name) != value for name, value in settings.items()):
            result = cluster(self.table, k, columns=columns, **settings)
        elif k != result.k:
            result = result.with_k(k)
        self.result = result.named(None)
        with self.source.telling_errors("names"):
            self.result = result.named(self.names.value.strip() or None)
        return self.result

    def _show(self) -> tuple[Picture, str]:
        self.source.tell("")
        with self.source.telling_errors(self.table.name):
            result = self._cluster(self.k.value)
            decisions = explain.decisions(result).map(in_controls)
            folded = {"Who is in each segment": explain.left_out(result), "Decisions": decisions}
            self.details.value = explain.as_html(explain.clusters(result)) + "".join(
                f"<details><summary>{title}</summary>{explain.as_html(frame)}</details>"
                for title, frame in folded.items()
            )
            return cluster_map(result), explain.overview(result)
        self.details.value = ""
        return Picture(7, 0.3), f"{self.table.name} is not clustered."

    def _choose_k(self) -> None:
        with self.showing_errors(), self.source.telling_errors(self.table.name):
            self._slide_to(self._cluster(None).k)
            self.refresh()

    def _save(self, save: Callable[..., list[Path]]) -> None:
        given = {"out": self.folder.value.strip(), "force": self.replace.value}
        with self.showing_errors(), self.source.telling_errors("Not saved"):
            paths = save(self._cluster(self.k.value), **{key: value for key, value in given.items() if value})
            self.source.tell(f"Wrote {' and '.join(map(str, paths))}", alert=False)
            self.replace.value = False  # it is meant for these files only


def _checkbox(name: str, ticked: bool) -> ipywidgets.Checkbox:
    label = name.replace("$", r"\$")  # or widgets would typeset what stands between two
    return ipywidgets.Checkbox(
        ticked, description=label, indent=False, layout={"width": "auto", "margin": "0 1em 0 0"}
    )
