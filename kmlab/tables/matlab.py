"""The tables within a .mat file, wherever structs and cells hold them."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .grid import check_bytes, check_size


def variables(file: BinaryIO) -> dict[str, Any]:
    """Each array of numbers, under MATLAB's name for it: X, data.points or runs{2}."""
    from scipy.io import loadmat, whosmat

    check_bytes(sum(8 * math.prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse"))
    content = loadmat(file, simplify_cells=True)
    arrays = dict(_arrays(content, ""))
    if "__function_workspace__" in content and all(array.ndim == 1 for array in arrays.values()):
        raise ValueError("the file holds a MATLAB table or object: save it with writetable or table2array")
    return arrays


def candidates(arrays: dict[str, Any]) -> dict[str, Any]:
    """What may be the data. A vector as long as a matrix labels it; others of one length make a table."""
    found = {name: array for name, array in arrays.items() if array.ndim > 1}
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    sides = {side for array in found.values() for side in (*array.shape, len(array) - 1)}  # less a header
    for length in set(map(len, vectors.values())) - sides:
        group = {name: vector for name, vector in vectors.items() if len(vector) == length}
        found[",".join(group)] = pd.DataFrame(group)
    return found


def _arrays(item: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(item, dict):
        for key in (key for key in item if not key.startswith("__")):
            yield from _arrays(item[key], f"{name}.{key}".lstrip("."))
    elif hasattr(item, "toarray"):
        check_size(*item.shape)
        yield name, item.toarray()
    elif isinstance(item, list) or (isinstance(item, np.ndarray) and item.dtype == object):
        yield from _cells(item, name)
    elif isinstance(item, np.ndarray) and item.dtype.kind in "iuf" and item.size > 1:
        yield name, item


def _cells(item: Any, name: str) -> Iterator[tuple[str, Any]]:
    parts = item if isinstance(item, list) else list(item.flat)
    if all(isinstance(part, dict) and all(map(np.isscalar, part.values())) for part in parts):
        yield name, pd.DataFrame(parts)  # a struct for each row
    elif any(isinstance(part, int | float) for part in parts) and all(np.size(part) <= 1 for part in parts):
        yield name, np.array([part if np.size(part) else "" for part in parts], object).reshape(item.shape)
    elif len({getattr(part, "shape", ()) for part in parts}) == 1 and len(parts) > np.size(parts[0]) > 1:
        yield name, np.array(parts)  # a cell for each row
    else:
        for place, part in enumerate(parts, 1):
            yield from _arrays(part, f"{name}{{{place}}}")
