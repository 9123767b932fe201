"""Inside a kernel: log what the notebook reaches for, a line of JSON for each `Seen`."""
# ruff: noqa: PTH100, PTH105, PTH110, PTH111, PTH112, PTH117, PTH118, PTH120, PTH123, PTH204

import functools
import importlib.util
import json
import os
import shutil
import sys
import sysconfig
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import PurePath
from types import CodeType, FrameType
from typing import Any

from filelock import FileLock

from .stamps import BUNDLED, PACKAGE, SITES, digest, is_link, sight

LIBRARIES = (*SITES, str(PACKAGE) + os.sep)
INSTALLED = (*LIBRARIES, sysconfig.get_path("stdlib"), os.path.join(sys.base_prefix, "DLLs"))
# On sys.path, but none of the user's: an editable kmlab's folder, and the standard library's zip.
SEARCHED = [
    str(PACKAGE),
    str(PACKAGE.parent),
    *(path for path in sys.path if path.endswith(f"{sys.version_info[1]}.zip")),
]
SHELLS = ("IPython", "ipykernel", "pexpect", "ptyprocess")  # they start the programs of `!` and `%%bash`
# These raise no audit event. A library that opens files in C first passes their names to the last two.
SPIED: list[tuple[Any, str]] = [(os.path, name) for name in ("exists", "lexists", "isfile", "isdir")]
SPIED += [(os, "stat"), (os, "lstat"), (os, "access"), (os, "fsencode"), (PurePath, "__fspath__")]


class Watch:
    def __init__(self, root: str) -> None:
        """`root` is the folder that holds this run's copy of the lab."""
        self.root, self.log = root, open(f"{root}.log", "w", 1, "utf-8")  # noqa: SIM115
        self.seen, self.busy, self.locks = set[tuple[str, str]](), threading.local(), ExitStack()
        self.began = time.time() - 1  # a disk's clock is coarse
        # `stamps.software` answers for the first two. The others hold only the state of the moment.
        self.ignored = (*INSTALLED, *BUNDLED, "/dev/", "/proc/", "/sys/")
        for owner, name in SPIED:
            self.spy(owner, name, lambda path, *_: self.note("named", path))
        self.spy(os.path, "expanduser", self.handed_over)  # as pyarrow and polars do, with folders too
        self.spy(type(os.environ), "__getitem__", lambda _, name: self.note("variable", name))
        self.listeners: dict[str, Callable] = {
            "open": self.opened,
            "os.listdir": self.listed,
            "os.scandir": self.listed,
            "os.rename": self.moved,
            "os.mkdir": lambda path, *_: os.path.exists(path) or self.note("exists", path),
            "tempfile.mkdtemp": lambda path: setattr(self, "ignored", (*self.ignored, path)),
            "sqlite3.connect": self.handed_over,
            "ctypes.dlopen": self.handed_over,
            "import": self.imported,
            "exec": self.constant,
        }
        for event in ("os.system", "os.fork", "os.forkpty", "os.spawn", "subprocess.Popen"):
            self.listeners[event] = lambda *_: self.note("program", "a program")
        listeners, quietly = self.listeners, self.quietly  # this hook runs for every id(), so it is lean
        sys.addaudithook(lambda event, args: event in listeners and quietly(listeners[event], args))
        importlib.invalidate_caches()  # so that the next import lists its folders anew

    def spy(self, owner: Any, name: str, listener: Callable) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def spied(*args: Any, **kwargs: Any) -> Any:
            self.quietly(listener, args)
            return original(*args, **kwargs)

        setattr(owner, name, spied)
        spied.__module__, spied.__qualname__ = owner.__name__, name  # where pickle looks for it
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            able.update([spied] if original in able else [])

    def quietly(self, listener: Callable, args: tuple) -> None:
        """Call a listener without hearing what it does itself. Some arguments are no paths."""
        if not getattr(self.busy, "now", False):
            self.busy.now = True
            try:
                with suppress(TypeError, ValueError):
                    listener(*args)
            finally:
                self.busy.now = False

    def listed(self, folder: Any) -> None:
        importing = sys._getframe(3).f_globals["__name__"].startswith("importlib")
        self.note("modules" if importing else "listing", folder or ".")

    def imported(self, module: str, compiled_file: str | None, *_: Any) -> None:
        """multiprocessing and joblib import a popen_* module as they start their first worker."""
        self.note("workers", "a worker") if ".popen_" in module else self.note("named", compiled_file)

    def handed_over(self, path: Any, surely: bool = False) -> None:
        if path != "~":
            self.note("tree" if os.path.isdir(path := os.path.expanduser(path)) else "named", path, surely)

    def constant(self, value: Any) -> None:
        """An absolute path in the running code may go to C with no sign at all."""
        if isinstance(value, str) and os.path.isabs(value) and value.strip("/\\.") and os.path.exists(value):
            self.handed_over(value, surely=True)
        elif isinstance(value, CodeType) and not value.co_filename.startswith(INSTALLED):
            for inner in value.co_consts:
                self.constant(inner)

    def opened(self, path: Any, _: str, flags: int) -> None:
        path = os.path.abspath(os.fsdecode(path))
        if os.path.dirname(path).endswith("__pycache__"):
            self.note("content", importlib.util.source_from_cache(path))
        elif flags & (os.O_TRUNC | os.O_EXCL):
            self.seen.add(("content", path))  # from now on it holds only what this run wrote
        elif not flags & os.O_WRONLY:
            self.note("content", path)
        if flags & (os.O_WRONLY | os.O_RDWR) and self.note("exists", path):
            if self.is_private(path) and is_link(path):
                with self.lock("links"):  # Windows keeps a hard link that another run is copying
                    os.replace(shutil.copy2(path, f"{path}.copy"), path)
            elif not self.is_private(path) and flags & os.O_TRUNC:  # so a run keeps it until it ends
                self.locks.enter_context(self.lock(os.path.realpath(path)))

    def lock(self, name: str) -> FileLock:
        """One that the runs of a batch share."""
        path = os.path.join(os.path.dirname(self.root), digest(name))
        return FileLock(path, is_singleton=True, thread_local=False)

    def moved(self, source: Any, path: Any, *_: Any) -> None:
        if self.is_private(path) and not self.is_private(source) and os.path.getmtime(source) < self.began:
            raise RuntimeError(
                f"{source} would be lost with this run's copy of the lab: copy it, do not move it"
            )
        self.note("exists", path)

    def is_private(self, path: Any) -> bool:
        return os.path.realpath(os.path.dirname(os.fsdecode(path))).startswith(self.root)

    def note(self, kind: str, name: Any, surely: bool = False) -> bool:
        """Log something new, if the notebook is behind it."""
        if kind not in ("variable", "program", "workers"):
            name = os.path.abspath(os.fsdecode(name))
        if (kind, name) in self.seen or name.startswith(self.ignored) or name in SEARCHED:
            return False
        if wanted := surely or _for_the_notebook(sys._getframe(), directly=kind == "program"):
            self.seen.add((kind, name))
            print(json.dumps(sight(kind, name)), file=self.log)
        return wanted


def _for_the_notebook(frame: FrameType | None, directly: bool) -> bool:
    """False while a library loads, numba compiles or IPython works. `directly`: with no library between."""
    while frame:
        file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
        if not file.startswith(("<", *INSTALLED)):
            return True
        if (frame.f_code.co_name == "<module>" and not file.startswith("<")) or module.startswith("numba."):
            return False
        if directly and file.startswith(LIBRARIES) and not module.startswith((*SHELLS, __name__)):
            return False
        frame = frame.f_back
    return True  # a thread, which the notebook may have started
