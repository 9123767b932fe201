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
from fractions import Fraction
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from .notebook import Notebook

MAX_RUNS = 10_000
MAX_FILE_BYTES = 250_000
KEYS: dict[str, Any] = {"notebook": "", "description": "", "timeout": 600.0}
KEYS |= {"parameters": {}, "grid": {}, "cases": [{}], "inputs": [""]}
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}
YES_NO = {"yes": True, "on": True, "no": False, "off": False}


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    description: str
    notebook: Notebook
    parameters: dict[str, Any]
    grid: dict[str, list[Any]]
    cases: list[dict[str, Any]]
    inputs: list[Path]
    timeout: float
    home: Path  # the folder of experiments.yaml

    def points(self) -> list[dict[str, Any]]:
        combinations = itertools.product(self.cases, *self.grid.values())
        return [case | dict(zip(self.grid, values, strict=True)) for case, *values in combinations]

    @functools.cached_property
    def swept(self) -> list[str]:
        return list(dict.fromkeys(itertools.chain(*self.cases, self.grid)))


def load(path: Path) -> list[Experiment]:
    """The file's experiments, or a ValueError that lists every problem with its line."""
    reader = _Reader(path)
    experiments = reader.experiments()
    if reader.problems:
        raise ValueError("\n".join(reader.problems[:20]))
    count = sum(math.prod(map(len, [each.cases, *each.grid.values()])) for each in experiments)
    if count > MAX_RUNS:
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
        case 0 | 1, float() if math.isfinite(value):  # these two stand for shares and rates as well
            return value
        case int(), float():
            raise ValueError(f"expected a whole number, not {value}; a default of {default}.0 would allow it")
    expected = KINDS.get(type(default), "name: value pairs")
    raise ValueError(f"expected {expected}, not {json.dumps(value, ensure_ascii=False)[:60]}")


def _values(typed: Any) -> list[Any]:
    """A grid's values, from a list or from a range that holds both its ends."""
    match typed:
        case [_, *_]:
            return typed
        case {"from": first, "to": last, **rest} if rest.keys() <= {"step"}:
            first, last, step = (Fraction(str(like(end, 0.0))) for end in (first, last, rest.get("step", 1)))
            if not (step and 0 <= (last - first) / step < MAX_RUNS):
                raise ValueError(f"expected a range of 1 to {MAX_RUNS:,} values")
            values = [first + count * step for count in range((last - first) // step + 1)]
            return [int(value) if value % 1 == 0 else float(value) for value in values]
    raise ValueError("expected a list of values, such as [3, 4], or a range, such as {from: 0, to: 9}")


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
        self.path, self.home = path, path.absolute().parent.resolve()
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
            inputs, parameters, cases, grid = [], {}, [], {}
            for pattern in settings["inputs"]:
                with at("inputs"):
                    inputs += self.matches(pattern)
            for key, value in settings["parameters"].items():
                with at("parameters", key):
                    parameters[key] = self.value(notebook, key, value)
            for case in settings["cases"] or [{}]:
                with at("cases"):
                    cases.append({key: self.value(notebook, key, value) for key, value in case.items()})
                    if cases[-1] in cases[:-1]:
                        raise ValueError("a case is listed twice")
            for key, values in settings["grid"].items():
                with at("grid", key):
                    require_known(key, notebook.defaults, "parameter")
                    if key in parameters or any(key in case for case in cases):
                        raise ValueError(
                            f"it is under '{'parameters' if key in parameters else 'cases'}' too"
                        )
                    grid[key] = [self.value(notebook, key, value) for value in _values(values)]
                    if len({json.dumps(value, sort_keys=True) for value in grid[key]}) < len(grid[key]):
                        raise ValueError("a value is listed twice")
            description, timeout = settings["description"], settings["timeout"]
            yield Experiment(name, description, notebook, parameters, grid, cases, inputs, timeout, self.home)

    def value(self, notebook: Notebook, name: str, value: Any) -> Any:
        require_known(name, notebook.defaults, "parameter")
        if name == "data_path" and value is not None and not locate(like(value, ""), self.home).is_dir():
            self.file(value, "file")
        return like(value, notebook.defaults[name])

    def matches(self, pattern: str) -> list[Path]:
        typed = locate(pattern, Path())
        base, rest = self.home / typed.anchor, typed.relative_to(typed.anchor)
        found = base.glob(str(rest)) if "*" in pattern else [base / rest]
        if not (found := sorted(filter(Path.exists, found))):
            raise ValueError(f"no file matches {pattern!r}")
        return found

    def file(self, typed: str, kind: str) -> Path:
        if not (path := locate(typed, self.home)).is_file():
            pattern = "*.ipynb" if kind == "notebook" else "*.*"
            near = {*path.parent.glob(pattern), *self.home.glob(pattern), *self.home.glob(f"*/{pattern}")}
            names = {Path(os.path.relpath(file, self.home)).as_posix() for file in near if file.is_file()}
            require_known(typed, sorted(names), kind)
        return path
