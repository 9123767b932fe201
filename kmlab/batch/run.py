"""One run of an experiment, and the files that its settings name."""
# ruff: noqa: PTH110, PTH112, PTH113, PTH117

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .plan import Experiment, locate
from .stamps import digest

SEEDS = ("seed", "random_seed", "random_state")


class Run:
    def __init__(self, experiment: Experiment, point: dict[str, Any]) -> None:
        self.experiment, self.point = experiment, point
        self.label = ", ".join(f"{name}={as_text(value)}" for name, value in point.items())
        self.title = f"{experiment.name} ({self.label})" if point else experiment.name
        self.parameters = experiment.notebook.defaults | experiment.parameters | point
        self.has_defaults = self.parameters == experiment.notebook.defaults
        # The digest tells apart names that differ only in case, punctuation or length.
        self.folder = f"{_slug(experiment.name)}/{_slug(self.label)}-{digest([experiment.name, point])[:10]}"
        self.injected = experiment.parameters | point
        self.cwd = experiment.notebook.path.parent.resolve()
        self.inputs = [os.path.realpath(path) for path in experiment.inputs]
        for name, value in self.injected.items():
            if isinstance(value, str) and self._is_path(name, value, path := locate(value, experiment.home)):
                self.inputs.append(found := str(path.parent.resolve() / path.name))
                with suppress(ValueError):  # no way leads to another drive
                    self.injected[name] = Path(os.path.relpath(found, self.cwd)).as_posix()

    def setting(self, without: str = "") -> str:
        """The swept values that tell this run from others, seeds aside."""
        names = (name for name in self.experiment.swept if name != without and name not in SEEDS)
        return ", ".join(f"{name}={as_text(self.parameters[name])}" for name in names)

    def _is_path(self, name: str, typed: str, path: Path) -> bool:
        """Whether text is a way from the lab, which the notebook must be told from its own folder.

        A bare word, such as "data", may match by chance.
        """
        if name == "data_path" or os.path.isabs(typed):
            return name == "data_path"
        if os.path.isfile(path):
            return "." in typed
        meant = "/" in typed or name.lower().endswith(("path", "dir", "folder"))
        return meant and os.path.isdir(path) and not os.path.exists(self.cwd / typed)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _slug(text: str) -> str:
    return re.sub(r"[^\w=]+", "_", text)[:50].strip("_") or "run"
