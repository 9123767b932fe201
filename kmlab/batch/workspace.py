"""A private copy of the lab, which serves one run at a time."""
# ruff: noqa: PTH103, PTH108, PTH112, PTH116, PTH118, PTH120

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .lab import Layout
from .stamps import ANY, Seen, is_link, walk

LONG_AGO = 10**9  # in nanoseconds since 1970


class Workspace:
    """Copies start with an access time long ago. Reading one moves it on, in C as in Python."""

    def __init__(self, root: str, layout: Layout) -> None:
        self.root, self.log = root, Path(f"{root}.log")
        self.layout = {os.path.normpath(os.path.join(root, name)): how for name, how in layout.items()}
        self._make(self.layout)
        (probe := Path(f"{root}.probe")).write_bytes(b"?")
        _mark_unread(str(probe))
        unread = probe.stat().st_atime_ns
        probe.read_bytes()
        self.notices_reads = unread == LONG_AGO < probe.stat().st_atime_ns  # a disk may be set up not to

    def _make(self, paths: Iterable[str]) -> None:
        for path in sorted(paths, key=lambda path: self.layout[path][0] != "folder"):
            match self.layout[path]:
                case "folder", _:
                    os.makedirs(path, exist_ok=True)
                case "bytes", (content, time):
                    Path(path).write_bytes(content)
                    os.utime(path, ns=(LONG_AGO, time))
                case "copy", source:
                    with suppress(FileNotFoundError, PermissionError):  # Jupyter could not read it either
                        _mark_unread(shutil.copy2(source, path))
                case kind, source:
                    _link(os.path.join(self.root, source) if kind == "alias" else source, path)
        self.before = walk([self.root], follow=False)

    def collect(self, home: Path) -> tuple[list[Seen], dict[str, bytes]]:
        """What the run used and what it wrote."""
        self.after = after = walk([self.root], follow=False)
        self.changed = {p: None for p in after | self.before if after.get(p, 0) != self.before.get(p, 0)}
        files = [path for path in self.changed if isinstance(after.get(path), list)]
        written = [path for path in files if not (is_link(path) and path in self.before)]
        return list(self._seen(home)), {path: Path(path).read_bytes() for path in written}

    def restore(self) -> None:
        self.log.unlink(missing_ok=True)
        for path in filter(self.after.__contains__, reversed(self.changed)):
            shutil.rmtree(path) if self.after[path] == "folder" else os.unlink(path)
        if self.changed:
            self._make(filter(self.layout.__contains__, self.changed))

    def _seen(self, home: Path) -> Iterator[Seen]:
        for path in [path for path, (kind, _) in self.layout.items() if kind in ("copy", "bytes")]:
            with suppress(FileNotFoundError):
                if path in self.changed or not self.notices_reads or os.stat(path).st_atime_ns > LONG_AGO:
                    yield "touched", os.path.relpath(path, home), self.before.get(path)
                    _mark_unread(path)
        log = self.log.read_bytes() if self.log.exists() else b'["program", "an unwatched kernel", null]'
        for kind, name, stamp in map(json.loads, log.splitlines()):
            if not name.startswith(os.path.dirname(self.root)):
                yield kind, name, stamp
            elif name.startswith(self.root + os.sep):
                if (real := os.path.realpath(name)).startswith(self.root) and (stamp or real in self.before):
                    stamp = self.before.get(real) if kind in ("content", "named") else ANY  # as it began
                if kind != "exists" or not real.startswith(self.root):
                    yield kind, os.path.relpath(name, home), stamp


def _mark_unread(path: str) -> None:
    os.utime(path, ns=(LONG_AGO, os.stat(path).st_mtime_ns))


def _link(source: str, path: str) -> None:
    """Windows allows symbolic links only to some users, but hard links and junctions to all."""
    ways: list[Any] = [os.symlink, os.link, shutil.copy2]
    if sys.platform == "win32" and os.path.isdir(source):
        from _winapi import CreateJunction

        ways = [CreateJunction]
    for way in ways:
        with suppress(OSError):
            way(source, path)
        if os.path.lexists(path):
            return
