"""Read experiments.yaml, check all of it, and expand its grids into runs."""

import difflib
import itertools
import json
import math
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from .notebook import Notebook

MAX_RUNS = 10_000
MAX_FILE_BYTES = 250_000
TIMEOUT = 600.0
KEYS = {"notebook": "", "description": "", "parameters": {}, "grid": {}, "inputs": [""], "timeout": TIMEOUT}
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}
YES_NO = {"yes": True, "on": True, "no": False, "off": False}


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    description: str
    notebook: Notebook
    parameters: dict[str, Any]
    grid: dict[str, list[Any]]
    inputs: dict[str, Path]  # by the path that the notebook sees
    timeout: float
    home: Path  # the folder of experiments.yaml

    def points(self) -> list[dict[str, Any]]:
        return [
            dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())
        ]


def load(path: Path) -> list[Experiment]:
    """The file's experiments, or a ValueError that lists every problem with its line."""
    reader = _Reader(path)
    experiments = reader.experiments()
    if reader.problems:
        raise ValueError("\n".join(reader.problems[:20]))
    if (count := sum(math.prod(map(len, each.grid.values())) for each in experiments)) > MAX_RUNS:
        raise ValueError(f"{path}: the grids make {count:,} runs, and the limit is {MAX_RUNS:,}")
    return experiments


def locate(typed: str, home: Path) -> Path:
    """Where a path in the file leads, whichever system it was typed on."""
    return home / os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111 - pathlib's raises on "~x"


def require_known(name: Any, names: Collection[str], kind: str) -> None:
    if name not in names:
        nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0)
        choices = f" (of {', '.join(names)})" if 1 < len(names) <= 12 else ""
        hint = f"did you mean {nearest[0]!r}{choices}?" if nearest else "there are none"
        raise ValueError(f"unknown {kind} {name!r}; {hint}")


def like(value: Any, default: Any) -> Any:
    """`value` in the type of `default`. A default of None allows any."""
    match default, value:
        case (None, _) | (bool(), bool()) | (str(), str()) | (dict(), dict()):
            return value
        case bool(), str() if value.lower() in YES_NO:
            return YES_NO[value.lower()]
        case list(), list():
            same = len({type(item) for item in default}) == 1
            return [like(item, default[0] if same else None) for item in value]
        case (bool(), _) | (_, bool()):
            pass
        case float(), int() | float():
            return float(value)
        case int(), int() | float() if value % 1 == 0:
            return int(value)
    expected = KINDS.get(type(default), "name: value pairs")
    raise ValueError(f"expected {expected}, not {json.dumps(value, ensure_ascii=False)[:60]}")


def _plain(value: Any) -> Any:
    """YAML's values in JSON's types. Encoding piece by piece stops aliases that nest into gigabytes."""
    pieces = json.JSONEncoder(default=str).iterencode(
        bool(value) if isinstance(value, ScalarBoolean) else value
    )
    text = "".join(itertools.islice(pieces, MAX_FILE_BYTES))
    if next(pieces, None):
        raise ValueError("the value is too large")
    return json.loads(text)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path, self.home = path, path.absolute().parent
        self.problems: list[str] = []

    @contextmanager
    def at(self, mapping: Any, key: Any, place: str) -> Iterator[None]:
        """Note a problem with `mapping[key]`, and go on to find the others."""
        try:
            yield
        except (ValueError, TypeError, OverflowError, OSError) as error:
            line = (mapping.lc.data or {}).get(key, [mapping.lc.line])[0] + 1
            self.problems.append(f"{self.path}:{line}: {place}: {error}")

    def parse(self) -> Any:
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"{self.path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        try:
            return YAML().load(self.path.read_bytes())
        except MarkedYAMLError as error:
            cause = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
            raise ValueError(f"{self.path}:{error.problem_mark.line + 1}: {cause}") from None
        except YAMLError:
            raise ValueError(f"{self.path} is not UTF-8 or UTF-16 text; save it as UTF-8") from None
        except RecursionError:
            raise ValueError(f"{self.path} is nested too deeply") from None

    def experiments(self) -> list[Experiment]:
        top, experiments = self.parse(), []
        for key in top if isinstance(top, dict) else []:
            with self.at(top, key, "top level"):
                require_known(key, ["experiments"], "key")
        if not (isinstance(top, dict) and isinstance(entries := top.get("experiments"), dict) and entries):
            self.problems.append(
                f"{self.path}: expected 'experiments:' and, indented below, each one's 'name:'"
            )
            return []
        for name, entry in entries.items():
            with self.at(entries, name, str(name)):
                experiments.append(self.experiment(str(name), entry))
        return experiments

    def experiment(self, name: str, entry: Any) -> Experiment:
        settings: dict[str, Any] = KEYS | {"inputs": []}
        for key, value in entry.items() if isinstance(entry, dict) else []:
            with self.at(entry, key, f"{name}.{key}"):
                require_known(key, KEYS, "key")
                if value is not None:
                    settings[key] = like(_plain(value), KEYS[key])
                if key == "timeout" and not 0 < settings[key] <= 1e6:
                    raise ValueError("expected seconds, above 0 and at most 1000000")
        if not settings["notebook"]:
            raise ValueError("expected 'notebook:' and a path, indented below it")
        notebook = Notebook(self.file(settings["notebook"], "notebook"))
        inputs, parameters, grid = notebook.files(), {}, {}
        for pattern in settings["inputs"]:
            with self.at(entry, "inputs", f"{name}.inputs"):
                if not (found := notebook.find(pattern, self.home)):
                    raise ValueError(f"no file matches {pattern!r}")
                inputs |= found
        for key in entry["parameters"] if settings["parameters"] else []:
            with self.at(entry["parameters"], key, f"{name}.parameters.{key}"):
                parameters[key] = self.value(notebook, key, entry["parameters"][key])
        for key in entry["grid"] if settings["grid"] else []:
            with self.at(entry["grid"], key, f"{name}.grid.{key}"):
                if key in parameters:
                    raise ValueError("it is under 'parameters' too")
                if not (isinstance(values := entry["grid"][key], list) and values):
                    raise ValueError("expected a list of values, such as [3, 4]")
                grid[key] = [self.value(notebook, key, value) for value in values]
                if len(set(map(repr, grid[key]))) < len(values):
                    raise ValueError("a value is listed twice")
        description, timeout = settings["description"], settings["timeout"]
        return Experiment(name, description, notebook, parameters, grid, inputs, timeout, self.home)

    def value(self, notebook: Notebook, name: str, value: Any) -> Any:
        require_known(name, notebook.defaults, "parameter")
        value = like(_plain(value), notebook.defaults[name])
        if name == "data_path" and value is not None:
            self.file(like(value, ""), "file")
        return value

    def file(self, typed: str, kind: str) -> Path:
        if not (path := locate(typed, self.home)).is_file():
            places = [(path.parent, Path(typed).parent), (self.home / "notebooks", Path("notebooks"))]
            near = {(shown / file.name).as_posix() for real, shown in places for file in real.glob("*.*")}
            require_known(
                typed, sorted(n for n in near - {typed} if n.endswith(".ipynb") == (kind == "notebook")), kind
            )
        return path
