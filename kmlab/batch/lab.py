"""The files around the experiments: what a run's copy of them holds, and whether they have changed."""
# ruff: noqa: PTH110, PTH111, PTH116, PTH117, PTH118, PTH119, PTH120

import functools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from .stamps import ANY, PACKAGE, SITES, STAMPS, Seen, digest, names, status, walk

# A copy takes this many files and bytes, and links to the rest, so that a large lab costs little.
LOCAL_ROOM = (2_000, 2 * 10**8)
CLUSTER_ROOM = (50_000, 2 * 10**9)  # a worker cannot follow the links
TOOLS = ["pyvenv.cfg", "conda-meta", ".kmlab-runs.json"]  # a folder that holds one is nobody's data
HOME = os.path.expanduser("~") + os.sep
MISSED = "the run did not find it"

Layout = dict[str, tuple[str, Any]]  # for each path, how a workspace makes it and from what
Reads = dict[str, dict[str, Any]]  # for each kind of stamp, names and their stamps


class Lab:
    def __init__(self, home: Path, tops: Collection[str], own: Collection[str]) -> None:
        """`home` and `tops` with all below them. `own` are the experiments' file and the batch's output."""
        self.home, self.own = home, own
        self.found = walk(dict.fromkeys([str(home), *sorted(tops)]), self._closed)
        self.stamp = functools.cache(self._stamp)
        self.copied = self._copied(*LOCAL_ROOM)
        # Nothing tells whether C code has looked for a name or followed a link, so these count for every run.
        self.digest = digest(
            {
                path.removeprefix(str(home)): path in self.copied or found
                for path, found in self.found.items()
                if found != "closed" and not self._aside(path)
            }
        )

    def _closed(self, folder: str) -> bool:
        return self._aside(folder) or any(os.path.exists(os.path.join(folder, name)) for name in TOOLS)

    def _aside(self, path: str) -> bool:
        """Files that change all the time as people work. They count for a run that is seen to use them."""
        return os.path.basename(path).startswith((".", "~$")) or path.endswith(".ipynb") or path in self.own

    def _copied(self, count: int, room: int, inputs: Collection[str] = ()) -> set[str]:
        """Small files first, and last those in crowded folders, which a run is the least likely to write."""
        sizes = {path: found[0] for path, found in self.found.items() if isinstance(found, list)}
        crowd, copied = Counter(map(os.path.dirname, sizes)), set[str]()
        for path in sorted(sizes, key=lambda p: (p not in inputs, crowd[os.path.dirname(p)], sizes[p])):
            if len(copied) < count and sizes[path] <= room:
                copied.add(path)
                room -= sizes[path]
            elif path in inputs:
                raise ValueError(f"the input files pass a cluster's limit of {CLUSTER_ROOM[1] / 1e9:g} GB")
        return copied

    def layout(self, cluster_inputs: Collection[str] | None = None) -> Layout:
        """The lab, inside the folders that lead down to it, whose other entries become links."""
        entered = {path for path, found in self.found.items() if found == "folder"}
        above = _with_parents(set(map(os.path.dirname, self.found)) - entered)
        beside = [os.path.join(up, name) for up in above for name in names(up)]
        layout: Layout = {path: ("link", path) for path in [*beside, *self.found]}
        layout |= {path: ("alias", mirrored(to["to"])) for path, to in self.found.items() if type(to) is dict}
        layout |= dict.fromkeys(entered | above, ("folder", None))
        if cluster_inputs is None:
            layout |= {path: ("copy", path) for path in self.copied}
        else:
            for path in self._copied(*CLUSTER_ROOM, walk(cluster_inputs)):
                layout[path] = ("bytes", (Path(path).read_bytes(), os.stat(path).st_mtime_ns))
        return {mirrored(path): how for path, how in layout.items()}

    def unchanged(self, reads: Reads) -> bool:
        return "unknown" not in reads and all(
            self.stamp(kind, name) == stamp for kind in reads for name, stamp in reads[kind].items()
        )

    def _stamp(self, kind: str, name: str) -> Any:
        return STAMPS[kind](name if kind == "variable" else self.locate(name))

    def locate(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.home, HOME + name[2:] if name.startswith("~/") else name))

    def reads(self, seen: list[Seen]) -> Reads:
        """Stamps of what a run has just used. "unknown" holds the reasons, if any, never to reuse it."""
        reads: Reads = defaultdict(dict)
        written = [self.locate(name) for kind, name, _ in seen if kind == "exists"]
        holders = _with_parents([self.home, *written])  # their being there, or changing, is no news
        passed = holders | _with_parents([*SITES, os.__file__, PACKAGE])
        for kind, name, then in seen:
            path, name = self.locate(name), re.sub(f"^{re.escape(HOME)}", "~/", name)
            if kind == "touched" and (path.endswith(".ipynb") or path in self.own):
                continue  # a virus scanner's doing, or a disk that cannot tell
            if (kind == "tree" and path in holders) or (kind == "named" and path in passed):
                continue
            if kind in ("program", "workers"):
                reads["unknown"][name] = "another process may have read anything"
                continue
            kind = kind if kind in STAMPS else "content"
            reads[kind][name] = self._stamp(kind, name)
            if then not in (ANY, status(path) if kind == "content" else reads[kind][name]):
                reads["unknown"][name] = "it changed during the run" if then else MISSED
        return dict(reads)

    def clash(self, reads: Reads, remote: bool, alone: bool) -> str | None:
        """Why a run that ended well may yet be wrong. An absolute path means a worker's own disk."""
        for name, why in reads.get("unknown", {}).items():
            if remote and why == MISSED and not (os.path.isabs(name) or name.startswith("~/")):
                return f"the worker does not have {name}: list it under 'inputs'"
            linked = isinstance(self.found.get(path := self.locate(name)), list) and path not in self.copied
            if linked and not (remote or alone):
                return f"{name} changed, and runs share it as it is too large to copy: use --jobs 1"
        return None


def _with_parents(paths: Iterable[str | Path]) -> set[str]:
    return {str(each) for path in map(Path, paths) for each in (path, *path.parents)}


def mirrored(path: str | Path) -> str:
    """Where an absolute path lies in a copy. A Windows drive becomes a folder."""
    drive, rest = os.path.splitdrive(path)
    return (re.sub(r"\W", "", drive) + rest.replace(os.sep, "/")).strip("/")
