"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

index = np.uint64  # an unsigned index spares numba's check for a negative one

_SOURCE_STAMP = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*/*.py")))))
_compile: Any = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile once and cache. Kernels release the GIL, so plain threads run them side by side."""
    # numba's cache watches only a function's own file, but kernels call one another across files.
    function.__qualname__ += f"_{_SOURCE_STAMP:x}"
    return _compile(function, cache=True, nogil=True)


inner = partial(_compile, forceinline=True, no_cpython_wrapper=True)  # a part, compiled into its callers
inner_sum = partial(inner, fastmath={"reassoc"})  # a part whose additions may be regrouped to vectorise
