"""Checked input: the rows, their weights, and the frame in which the kernels measure them."""

import math
import numbers
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import Array
from .kernels import sums
from .threads import share

MAX_VALUE = 1e150  # squares beyond it overflow
MAX_ROWS = 2**31 - 1
ALL_ONES = np.empty(0)  # stands for equal weights and takes no memory


class Points(NamedTuple):
    X: Array  # (n, d), float32 or float64, contiguous and read-only
    weights: Array  # (n,), or ALL_ONES
    origin: Array  # kernels work on (X - origin) * scale, so neither an offset nor a unit costs precision
    scale: float

    def counted_rows(self) -> Array:
        """The rows, less those of weight 0."""
        return self.X if self.weights.all() else self.X[self.weights > 0]

    def take(self, rows: Array, weights: Array | None = None) -> "Points":
        """These rows in the same frame, with their own weights or with new ones."""
        if weights is None:
            weights = self.weights[rows] if len(self.weights) else ALL_ONES
        return Points(as_matrix(self.X[rows], "X"), weights, self.origin, self.scale)


def as_points(X: ArrayLike, weights: ArrayLike | None = None, at_least: float = 0.0) -> Points:
    """Check X and its weights. `at_least` is the largest value, other than X's own, that will be measured."""
    rows = as_matrix(X, "X")
    _, exponent = math.frexp(max(at_least, magnitude(rows, "X")))
    origin = np.empty(rows.shape[1])
    sums.survey(rows, origin)
    return Points(rows, _as_weights(weights, len(rows)), origin, 2.0 ** min(30 - exponent, 1000))


def as_matrix(values: ArrayLike, name: str) -> Array:
    """A read-only view of `values` as rows of floats; a copy only where the type or the layout needs one."""
    matrix = _as_floats(values, name)
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise ValueError(f"{name} must be rows and columns of numbers, but its shape is {matrix.shape}")
    if len(matrix) > MAX_ROWS:
        raise ValueError(f"{name} has {len(matrix):,} rows; the limit is {MAX_ROWS:,}")
    matrix = np.ascontiguousarray(matrix).reshape(len(matrix), -1)
    matrix.flags.writeable = False
    return matrix


def magnitude(matrix: Array, name: str) -> float:
    """The largest absolute value. One that is missing or too large is an error that gives its place."""
    bits = matrix.reshape(-1).view(f"i{matrix.itemsize}")
    mask = bits.dtype.type(2 ** (8 * matrix.itemsize - 1) - 1)
    top = max(share(lambda a, b: sums.largest(bits[a:b], mask), len(bits), len(bits) * 4))
    largest = float(bits.dtype.type(top).view(matrix.dtype))
    if not largest <= MAX_VALUE:
        row, column = divmod(int(np.argmin(np.abs(matrix) <= np.float64(MAX_VALUE))), matrix.shape[1])
        value = matrix[row, column]
        problem = (
            "a missing value (NaN)" if np.isnan(value) else f"{value:g}, beyond the limit of {MAX_VALUE:g},"
        )
        raise ValueError(f"{name} has {problem} at row {row}, column {column} (counting from 0)")
    return largest


def unmasked(values: Any) -> Any:
    """A masked value is a missing one."""
    return np.ma.filled(values.astype(float), np.nan) if isinstance(values, np.ma.MaskedArray) else values


def column_names(X: object) -> tuple[str, ...]:
    """A DataFrame's column names, unless they are mere numbers."""
    names = tuple(getattr(X, "columns", ()))
    return names if any(isinstance(name, str | tuple) for name in names) else ()


def in_order(X: Any, names: tuple[str, ...]) -> Any:
    """X's columns of these names, in this order. If either side has no names, X as it is."""
    own = column_names(X)
    if not own or not names or own == names:
        return X
    for name in names:
        if own.count(name) != 1:
            raise ValueError(f"X has {own.count(name) or 'no'} columns named {name!r}, and the fit needs one")
    return X[list(names)]


def whole_number(value: object, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def require_distinct(points: Points, k: int) -> None:
    """Fail unless k rows differ. It stops reading as soon as they do."""
    rows, block = points.counted_rows(), max(2 * k, 4096)
    distinct = rows[:0]
    for first in range(0, len(rows), block):
        distinct = np.unique(np.vstack([distinct, rows[first : first + block]]), axis=0)
        if len(distinct) >= k:
            return
    counted = "" if len(rows) == len(points.X) else " with a weight above 0"
    plural = "s" * (len(distinct) > 1)
    raise ValueError(f"cannot make {k} clusters from only {len(distinct)} distinct row{plural}{counted}")


def _as_floats(values: ArrayLike, name: str) -> Array:
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray()")
    values = unmasked(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length") from None
    if array.dtype in (np.float32, np.float64):
        return array
    if array.dtype.kind in "biufO":
        with suppress(TypeError, ValueError, OverflowError):
            return array.astype(np.float32 if array.itemsize <= 2 else np.float64, order="C")
    cells = np.ndenumerate(np.atleast_1d(np.asarray(values, object)))
    place, value = next(((at, cell) for at, cell in cells if not isinstance(cell, numbers.Real)), ((), None))
    where = (
        f"has {value!r} at row {', column '.join(map(str, place))}" if place else f"its type is {array.dtype}"
    )
    raise ValueError(f"{name} must hold real numbers, but {where}")


def _as_weights(weights: ArrayLike | None, n: int) -> Array:
    if weights is None:
        return ALL_ONES
    values = np.array(_as_floats(weights, "weights"), np.float64)
    if values.shape != (n,):
        raise ValueError(
            f"weights must have one value for each of the {n} rows, but its shape is {values.shape}"
        )
    valid = (values >= 0) & (values <= 1e100)
    if not valid.all():
        row = valid.argmin()
        raise ValueError(f"weights must be from 0 to 1e100, but row {row} has {values[row]}")
    if not values.any():
        raise ValueError("all weights are zero")
    return values
