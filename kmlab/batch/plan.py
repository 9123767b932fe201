"""Read experiments.yaml, check all of it, and expand its grids into runs."""

import difflib
import functools
import itertools
import json
import math
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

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
        hint = f"did you mean {nearest[0]!r}?" if nearest else "there are none"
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


def _parse(path: Path) -> tuple[Any, Any]:
    """The file in JSON's types, and again as a tree that knows its line numbers."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        tree, values = (YAML(typ=kind, pure=True).load(path.read_bytes()) for kind in ("rt", "safe"))
        # Piece by piece, because a few aliases can nest into gigabytes.
        pieces = json.JSONEncoder(default=str).iterencode(values)
        text = "".join(itertools.islice(pieces, 4 * MAX_FILE_BYTES))
        if next(pieces, None):
            raise ValueError("its aliases make it too large")
        return json.loads(text), tree
    except MarkedYAMLError as error:
        cause = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        hint = " (retype the file's no-break spaces)" if "\xa0".encode() in path.read_bytes() else ""
        raise ValueError(f"{path}:{error.problem_mark.line + 1}: {cause}{hint}") from None
    except YAMLError:
        raise ValueError(f"{path} is not plain UTF-8 or UTF-16 text; save it as UTF-8") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path, self.home = path, path.absolute().parent
        self.top, self.tree = _parse(path)
        self.problems: list[str] = []

    @contextmanager
    def at(self, *keys: str) -> Iterator[None]:
        """Note a problem with the value that these keys lead to, and go on to find the others."""
        try:
            yield
        except (ValueError, OverflowError, OSError) as error:
            node, line = self.tree, 0
            with suppress(LookupError, TypeError):  # a key merged from an anchor has no line of its own
                for key in keys:
                    node, line = node[key], node.lc.key(key)[0]
            self.problems.append(f"{self.path}:{line + 1}: {'.'.join(keys[1:] or keys)}: {error}")

    def experiments(self) -> list[Experiment]:
        top = self.top if isinstance(self.top, dict) else {}
        experiments: list[Experiment] = []
        for key in top:
            with self.at(key):
                require_known(key, ["experiments"], "key")
        with self.at("experiments"):
            if not (isinstance(entries := top.get("experiments"), dict) and entries):
                raise ValueError("expected 'experiments:' and, indented below it, each one's 'name:'")
            for name, entry in entries.items():
                at = functools.partial(self.at, "experiments", name)
                with at():
                    experiments += self.experiment(name, like(entry, {}), at)
        return experiments

    def experiment(self, name: str, entry: dict[str, Any], at: Callable) -> Iterator[Experiment]:
        settings: dict[str, Any] = KEYS | {"inputs": []}
        for key, value in entry.items():
            with at(key):
                require_known(key, KEYS, "key")
                if value is not None:
                    settings[key] = like(value, KEYS[key])
                if key == "timeout" and not 0 < settings[key] <= 1e6:
                    raise ValueError("expected seconds, above 0 and at most 1000000")
        with at("notebook"):
            if not settings["notebook"]:
                raise ValueError("expected 'notebook:' and a path")
            notebook = Notebook(self.file(settings["notebook"], "notebook"))
            inputs, parameters, grid = notebook.files(), settings["parameters"].copy(), {}
            for pattern in settings["inputs"]:
                with at("inputs"):
                    if not (found := notebook.find(pattern.replace("\\", "/"), self.home)):
                        raise ValueError(f"no file matches {pattern!r}")
                    inputs |= found
            for key, value in parameters.items():
                with at("parameters", key):
                    parameters[key] = self.value(notebook, key, value)
            for key, values in settings["grid"].items():
                with at("grid", key):
                    require_known(key, notebook.defaults, "parameter")
                    if key in parameters:
                        raise ValueError("it is under 'parameters' too")
                    if not (isinstance(values, list) and values):
                        raise ValueError("expected a list of values, such as [3, 4]")
                    grid[key] = [self.value(notebook, key, value) for value in values]
                    if len({json.dumps(value, sort_keys=True) for value in grid[key]}) < len(values):
                        raise ValueError("a value is listed twice")
            description, timeout = settings["description"], settings["timeout"]
            yield Experiment(name, description, notebook, parameters, grid, inputs, timeout, self.home)

    def value(self, notebook: Notebook, name: str, value: Any) -> Any:
        require_known(name, notebook.defaults, "parameter")
        if name == "data_path" and value is not None:
            self.file(like(value, ""), "file")
        return like(value, notebook.defaults[name])

    def file(self, typed: str, kind: str) -> Path:
        if not (path := locate(typed, self.home)).is_file():
            pattern = "*.ipynb" if kind == "notebook" else "*.*"
            near = {*path.parent.glob(pattern), *self.home.glob(pattern), *self.home.glob(f"*/{pattern}")}
            names = {Path(os.path.relpath(file, self.home)).as_posix() for file in near if file.is_file()}
            require_known(typed, sorted(names), kind)
        return path
