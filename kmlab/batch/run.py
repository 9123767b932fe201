"""One run of an experiment, and everything its result depends on."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..datasets import LAB
from .plan import Experiment, locate

LIBRARIES = ["kmlab", "matplotlib", "numba", "numpy", "pandas", "papermill", "scikit-learn", "scipy"]


class Run:
    def __init__(self, experiment: Experiment, point: dict[str, Any]) -> None:
        self.experiment, self.point = experiment, point
        self.label = ", ".join(f"{name}={as_text(value)}" for name, value in point.items())
        self.title = f"{experiment.name} ({self.label})" if point else experiment.name
        self.parameters = experiment.notebook.defaults | experiment.parameters | point
        # The digest tells apart names that differ only in case, punctuation or length.
        self.folder = f"{_slug(experiment.name)}/{_slug(self.label)}-{digest([experiment.name, point])[:10]}"
        self.injected = experiment.parameters | point
        self.inputs = dict(experiment.inputs)
        for name, value in self.injected.items():
            if isinstance(value, str) and ("." in value or name == "data_path"):
                self._add_if_file(name, value)

    def _add_if_file(self, name: str, typed: str) -> None:
        if os.path.isfile(path := locate(typed, self.experiment.home)):  # noqa: PTH113 - never raises
            stays = Path(typed).is_absolute() and name != "data_path"  # the notebook may write to it
            self.injected[name] = typed if stays else f"inputs/{name}/{path.name}"
            self.inputs[self.injected[name]] = path

    def ingredients(self, software: dict[str, Any], hash_input: Callable[[Path], str]) -> dict[str, Any]:
        """While these stay the same, a finished run need not be repeated."""
        return {
            "notebook": self.experiment.notebook.digest,
            "parameters": self.injected,
            "inputs": {name: hash_input(path) for name, path in self.inputs.items()},
            **software,
        }


def software() -> dict[str, Any]:
    """A digest of kmlab's code and bundled data, and the versions of what it computes with."""
    package = Path(__file__).parents[1]
    code = {
        file.relative_to(package).as_posix(): file
        for file in package.rglob("*")
        if file.suffix in (".py", ".html")
    }
    code |= {file.name: file for file in (LAB / "data").iterdir() if file.suffix in (".txt", ".csv")}
    return {
        "code": digest({name: hash_file(file) for name, file in code.items()}),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _slug(text: str) -> str:
    return re.sub(r"[^\w=]+", "_", text)[:50].strip("_") or "run"
