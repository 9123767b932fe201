"""Upload a table, tick its columns and slide k."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from kmlab.plots.profiles import cluster_map
from kmlab.plots.style import Picture
from kmlab.segments import Clustering, cluster
from kmlab.tables import explain
from kmlab.tables.columns import unusable
from kmlab.widgets.live import Live, button, slider


class TableExplorer(Live):
    """Controls over a clustering; `result` is the one on show. `save` writes one out and names the files."""

    def __init__(self, result: Clustering, save: Callable[[Clustering], list[Path]] | None = None) -> None:
        self.upload = ipywidgets.FileUpload(description="Upload a table", layout={"width": "auto"})
        self.k = slider("k", result.k, 1, 12)
        self.ticks = ipywidgets.HBox(layout={"flex_flow": "row wrap", "max_height": "12em", "width": "100%"})
        self.details = ipywidgets.HTML()
        self._adopt(result)
        actions = [button("Choose k for me", self._choose_k)]
        actions += [button("Save the report", lambda: self._save(save))] if save else []
        super().__init__(self._show, [[self.upload, self.k, *actions], [self.ticks]])
        self.children = (*self.children, self.details)  # type: ignore[has-type]

    def _adopt(self, result: Clustering) -> None:
        """Make the controls match a new table."""
        self.result, table = result, result.table
        names = [name for name, column in table.columns.items() if not unusable(column, table.cells[name])]
        self.boxes = {name: _checkbox(name, name in result.columns) for name in names}
        for box in self.boxes.values():
            box.observe(self.refresh, "value")
        self.ticks.children = list(self.boxes.values())
        self._slide_to(result.k)

    def _slide_to(self, k: int) -> None:
        self.k.max = max(self.k.max, k + 5)
        self.k.value = k

    def _cluster(self, k: int | None) -> Clustering:
        columns = [name for name, box in self.boxes.items() if box.value]
        old = self.result
        if set(columns) != set(old.columns):
            self.result = cluster(old.table, k, columns=columns, scale=old.prepared.scale, seed=old.seed)
        elif k != old.k:
            self.result = old.with_k(k)
        return self.result

    def _show(self) -> tuple[Picture, str]:
        if self.upload.value:
            (file,), self.upload.value = self.upload.value, ()
            content: Any = io.BytesIO(file["content"])
            content.name = file["name"]
            self._adopt(cluster(content, scale=self.result.prepared.scale, seed=self.result.seed))
        result = self._cluster(self.k.value)
        self.details.value = explain.as_html(explain.clusters(result)) + (
            f"<details><summary>Decisions</summary>{explain.as_html(result.decisions)}</details>"
        )
        return cluster_map(result), explain.overview(result)

    def _choose_k(self) -> None:
        with self.showing_errors():
            self._slide_to(self._cluster(None).k)
            self.refresh()

    def _save(self, save: Callable[[Clustering], list[Path]]) -> None:
        with self.showing_errors():
            written = " and ".join(map(str, save(self._cluster(self.k.value))))
            self.say(f"Wrote {written}")


def _checkbox(name: str, ticked: bool) -> ipywidgets.Checkbox:
    label = name.replace("$", r"\$")  # or widgets would typeset what stands between two
    return ipywidgets.Checkbox(
        ticked, description=label, indent=False, layout={"width": "auto", "margin": "0 1em 0 0"}
    )
