"""What is kept of a clustering for next month, and how it labels rows."""

import csv
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kmlab.pages.files import write_whole
from kmlab.tables import Source, Table, match_columns, read_table

from .features import Feature, coordinates
from .gaps import nearest_centers
from .scaling import LARGEST
from .wording import counted, percent

FORMAT = 1
FILE_NAME = "model.json"
GAPS, FAR, ASIDE, EMPTY = "some values missing", "far from every segment", "set aside", "no values"
NOTES = [EMPTY, GAPS, FAR, f"{FAR}; {GAPS}", ASIDE, f"{ASIDE}; {GAPS}"]  # what a row can be marked with
REMARKS = {
    GAPS: "Placed by their other values, as some are missing",
    FAR: "Marked as far from every segment",
    ASIDE: "Set aside as the farthest from every segment",
    EMPTY: "Given no segment, as they have no values",
}


@dataclass(frozen=True, eq=False)
class Assignment:
    """A table's rows with their segments."""

    table: Table
    names: list[str]
    codes: np.ndarray  # each row's segment, or -1
    notes: np.ndarray  # each row's place in NOTES, or -1

    @property
    def labels(self) -> pd.Series:
        labels = pd.arrays.IntegerArray(self.codes.copy(), self.codes < 0)
        return pd.Series(labels, self.table.cells.index, name=self.table.free_name("cluster"))

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @property
    def shares(self) -> list[str]:
        return [percent(share) for share in self.sizes / max(self.sizes.sum(), 1)]

    @property
    def remarks(self) -> str:
        """How many rows bear each note."""
        counts = np.bincount(self.notes + 1, minlength=len(NOTES) + 1)[1:]
        totals = {text: counts[[mark in note for note in NOTES]].sum() for mark, text in REMARKS.items()}
        return " ".join(f"{text}: {counted(total, 'row')}." for text, total in totals.items() if total)

    @property
    def added(self) -> pd.DataFrame:
        """The columns that the written table gains."""
        added = self.labels.to_frame()
        for title, codes, texts in (("name", self.codes, self.names), ("note", self.notes, NOTES)):
            added[self.table.free_name(f"{added.columns[0]}_{title}")] = pd.Categorical.from_codes(
                codes, texts
            )
        return added

    def to_dict(self) -> dict[str, Any]:
        """What `kmlab assign --json` prints."""
        return {
            "rows": len(self.codes),
            "labels": np.where(self.codes < 0, None, self.codes).tolist(),  # type: ignore[call-overload]
            "names": self.names,
            "notes": np.array([*NOTES, None])[self.notes].tolist(),
        }


@dataclass(frozen=True, eq=False)
class Model:
    """The preparation, centres and names of a clustering, and none of its rows."""

    schema: dict[str, Any]  # how the table was read
    features: list[Feature]
    centers: np.ndarray  # in prepared coordinates
    reach: np.ndarray  # for each centre, the distance beyond which a row is far
    trimmed: bool  # whether far rows get no segment
    names: list[str]
    sizes: list[int]

    def predict(self, source: Source | Table, same_scale: bool = False, **reading: Any) -> pd.Series:
        """The segment of each new row. Columns are matched by name."""
        return self.assign(source, same_scale, **reading).labels

    def assign(self, source: Source | Table, same_scale: bool = False, **reading: Any) -> Assignment:
        """The same with names and notes. `same_scale` vouches for columns that look like another unit."""
        table = source if isinstance(source, Table) else read_table(source, like=self.schema, **reading)
        found = zip(self.features, match_columns(table, self.schema), strict=True)
        values = [feature.read(table, name) for feature, name in found]
        for feature, column in zip(self.features, values, strict=True):
            if not same_scale:
                feature.check_scale(column)
        points = coordinates(self.features, [column.clip(-LARGEST, LARGEST) for column in values])
        used = ~np.isnan(points).all(axis=1)
        return self.mark(table, used, points[used], *nearest_centers(points[used], self.centers))

    def mark(
        self, table: Table, used: np.ndarray, points: np.ndarray, nearest: np.ndarray, distances: np.ndarray
    ) -> Assignment:
        """Labels and notes for all rows, given the points of those that are `used`, and their centres."""
        far, gaps = distances > self.reach[nearest], np.isnan(points).any(axis=1)
        codes, notes = np.full(len(used), -1, np.int64), np.full(len(used), NOTES.index(EMPTY))
        codes[used] = np.where(far & self.trimmed, -1, nearest)
        beyond = NOTES.index(ASIDE if self.trimmed else FAR) + gaps  # the next note adds the gaps
        notes[used] = np.select([far, gaps], [beyond, NOTES.index(GAPS)], -1)
        return Assignment(table, self.names, codes, notes)

    def to_json(self) -> bytes:
        segments = zip(self.names, self.sizes, self.centers.tolist(), self.reach.tolist(), strict=True)
        stored = {
            "format": FORMAT,
            "segments": [dict(zip(("name", "rows", "center", "reach"), s, strict=True)) for s in segments],
            "trimmed": self.trimmed,
            "columns": [asdict(feature) for feature in self.features],
            "reading": self.schema,
        }
        return json.dumps(stored, indent=1, ensure_ascii=False).encode(errors="backslashreplace")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. It replaces another model, but no other file."""
        path = _model_file(path)
        if path.exists() and path.stat().st_size:
            try:
                load(path)
            except ValueError:
                raise ValueError(f"{path} is there already and is not a model, so it is kept") from None
        write_whole({path: self.to_json()})

    def __repr__(self) -> str:
        return f"<Model of {len(self.names)} segments: {'; '.join(self.names)}>"


def load(path: str | os.PathLike[str]) -> Model:
    """A model that `kmlab cluster` or `save` wrote: its file, or the folder that holds `model.json`."""
    path = _model_file(path)
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format"]
        if version == FORMAT:
            return _restored(stored)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a model that kmlab can use ({cause})") from None
    raise ValueError(f"{path} has format {version!r}, but this kmlab reads format {FORMAT}: upgrade kmlab")


def checked_names(names: str | Sequence[str]) -> list[str]:
    """Names from a list, or from a text with commas between them."""
    if isinstance(names, str):
        names = next(csv.reader([" ".join(names.split())], skipinitialspace=True))
    names = [" ".join(str(name).split()) for name in names]
    if not all(names) or len(set(names)) < len(names):
        raise ValueError("each segment needs a name of its own")
    return names


def _model_file(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    return path / FILE_NAME if path.is_dir() else path


def _restored(stored: dict[str, Any]) -> Model:
    features = [Feature(**column) for column in stored["columns"]]
    names, sizes, centers, reach = (
        [segment[key] for segment in stored["segments"]] for key in ("name", "rows", "center", "reach")
    )
    model = Model(
        dict(stored["reading"]),
        features,
        np.array(centers, float),
        np.array(reach, float),
        bool(stored["trimmed"]),
        checked_names(names),
        [int(size) for size in sizes],
    )
    if [feature.name for feature in features] != list(model.schema["columns"]):
        raise ValueError("its two lists of columns do not fit each other")
    with np.errstate(all="ignore"):
        trial = coordinates(features, [np.ones(1)] * len(features))
    if model.centers.shape[1:] != trial.shape[1:] or not np.isfinite(model.centers - trial).all():
        raise ValueError("its centres do not fit its columns")
    return model
