"""Small values that change when a file, a folder or a variable does."""
# ruff: noqa: PTH113, PTH114, PTH116, PTH118, PTH208

import functools
import hashlib
import json
import os
import platform
import stat
import sys
import zlib
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..datasets import LAB

PACKAGE = Path(__file__).parents[1]
SITES = [folder for folder in sys.path if folder.endswith("-packages")]
BUNDLED = [str(file) for file in (LAB / "data").glob("*") if file.suffix in (".txt", ".csv")]
LIBRARIES = ["kmlab", "matplotlib", "numba", "numpy", "pandas", "papermill", "scikit-learn", "scipy"]
LARGEST_HASHED = 10**7  # a larger file is known by its size and time, which keeps a rerun quick
MOST_WALKED = 50_000  # the walk enters no more folders after this many files, for the same reason
ANY = "any"  # in place of a stamp that says nothing

Seen = tuple[str, str, Any]  # a way of using something, its name, and its stamp at that moment


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def status(path: str) -> Any:
    """A file's size and time, "folder", "device", or None if nothing is there."""
    with suppress(OSError, ValueError):
        found = os.stat(path)
        if stat.S_ISREG(found.st_mode):
            return [found.st_size, found.st_mtime_ns // 1000]
        return "folder" if stat.S_ISDIR(found.st_mode) else "device"
    return None


def is_link(path: str) -> bool:
    return os.path.isfile(path) and (os.path.islink(path) or os.stat(path).st_nlink > 1)


def content(path: str) -> Any:
    if isinstance(found := status(path), list) and found[0] <= LARGEST_HASHED:
        with suppress(OSError):
            return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return found


def names(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(name for name in os.listdir(folder) if name != "__pycache__")
    return []


def modules(folder: str) -> str:
    """What can be imported from a folder. Installing a package renews its NAME-VERSION.dist-info."""
    found = [name for name in names(folder) if "." not in name or name.endswith((".py", ".so", ".pyd"))]
    packages = [Path(folder, name) for name in names(folder) if name.endswith("-info")]
    return digest([found, [(each.name, each.stat().st_mtime) for each in packages]])


def walk(
    tops: Collection[str], closed: Callable[[str], bool] = lambda _: False, follow: bool = True
) -> dict[str, Any]:
    """The status of everything from `tops` down. A link to a folder gives {"to": where it leads}."""
    found: dict[str, Any] = {}
    queue = deque(tops)
    while queue:
        if (path := queue.popleft()) in found:
            continue
        found[path] = status(path)
        if found[path] != "folder":
            continue
        if (real := os.path.realpath(path)) != path:
            found[path] = {"to": real}
            queue += [real] if follow else []
        elif follow and path not in tops and (len(found) + len(queue) > MOST_WALKED or closed(path)):
            found[path] = "closed"
        else:
            prefix = os.path.join(path, "")
            queue += [prefix + name for name in names(path)]
    return found


def software() -> dict[str, Any]:
    """Digests of kmlab's code and of all installed packages, and for the reader the chief versions."""
    code = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html"), *BUNDLED]
    return {
        "code": digest(sorted(content(str(file)) for file in code)),
        "packages": digest([sorted(map(modules, SITES)), os.environ.get("PYTHONPATH")]),
        "versions": _versions(),
    }


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


# The ways in which a run can depend on something, and the stamp of each.
STAMPS: dict[str, Callable[[str], Any]] = {
    "content": content,
    "exists": os.path.exists,
    "listing": lambda folder: status(folder) and digest(names(folder)),
    "modules": modules,
    "tree": lambda top: status(top) and digest(walk([top])),
    "variable": lambda name: zlib.crc32(repr(os.environ.get(name)).encode()),  # too short to betray a key
}


def sight(kind: str, name: str) -> Seen:
    """A quick stamp, which shows later whether the thing changed while a run used it."""
    if kind in ("content", "named"):
        return kind, name, status(name)
    return kind, name, STAMPS[kind](name) if kind in ("listing", "modules", "tree") else ANY
