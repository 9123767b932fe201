"""How kernels are compiled and cached."""

import subprocess
import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from .threads import thread_count

index = np.uint64  # an unsigned index spares numba's check for a negative one

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# numba's cache watches only a function's own file, but kernels call one another across files.
_SOURCES = [(path.stat().st_size, path.stat().st_mtime) for path in Path(__file__).parent.glob("*/*.py")]
_STAMP = zlib.crc32(repr([sorted(_SOURCES), numba.__version__, sys.version]).encode())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile once and cache. Kernels release the GIL, so plain threads run them side by side."""
    function.__qualname__ += f"_{_STAMP:x}"
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)


def is_cached(kernel: Any) -> bool:
    return any(Path(kernel.stats.cache_path).glob(f"*.{kernel.__qualname__}-*.nbc"))


def elsewhere(module: str) -> AbstractContextManager:
    """Run a module in another process, which the block waits for. What it compiles goes to numba's cache."""
    if thread_count() > 1:
        with suppress(OSError):  # whatever is left undone is compiled on first use
            command = [sys.executable, "-m", module]
            return subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.DEVNULL)
    return nullcontext()


def inner(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A part, compiled into its callers. Unlike `njit`, this is not compiled anew for each literal."""
    register = register_jitable(forceinline=True, **_OPTIONS, **options)
    return register(function) if function else register


inner_sum = inner(fastmath={"reassoc"})  # a part whose additions may be regrouped to vectorise
