"""Compiled loops: arrays in, arrays out, and no knowledge of tutorials, defaults or stop rules."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
index = np.uint64  # an unsigned index spares numba's check for a negative one

_SOURCE_STAMP = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile once and cache. Kernels release the GIL, so plain threads run them side by side."""
    # numba's cache watches only a function's own file, but kernels call one another across files.
    function.__qualname__ += f"_{_SOURCE_STAMP:x}"
    return numba.njit(function, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def inner(function: Callable[..., Any], **options: Any) -> Any:
    """A part of a kernel, compiled into its callers."""
    return numba.njit(
        function,
        forceinline=True,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        **options,
    )


def inner_sum(function: Callable[..., Any]) -> Any:
    """A part whose additions may be regrouped, so that they vectorise."""
    return inner(function, fastmath={"reassoc"})
