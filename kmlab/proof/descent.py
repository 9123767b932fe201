"""L-BFGS. SciPy's takes longer to import than most proofs take, and its steps cost more than the function."""

from collections.abc import Callable

import numpy as np

from ..engine import Array
from ..engine.compiling import inner_sum, kernel

MEMORY = 6  # the past steps from which the curvature is judged


def descend(function: Callable[[Array, Array], float], metric: Array, calls: int) -> Array:
    """Go downhill from 0. function(x, slope) gives the value, and fills in the gradient over `metric`."""
    x, step, slope, new_slope = np.zeros((4, len(metric)))
    steps, bends = np.zeros((2, MEMORY, len(metric)))
    value, taken, length = function(x, slope), 0, 1.0
    fall = _direction(metric, slope, steps, bends, taken, step)
    for _ in range(calls):
        if not fall > 1e-13 * abs(value):
            break
        trial = x - length * step
        new_value = function(trial, new_slope)
        if new_value > value - 1e-4 * length * fall:
            length *= max(0.1, length * fall / (2 * (new_value - value + length * fall)))
            continue
        np.subtract(trial, x, out=steps[taken % MEMORY])
        np.subtract(new_slope, slope, out=bends[taken % MEMORY])
        x, value, slope, new_slope, taken, length = trial, new_value, new_slope, slope, taken + 1, 1.0
        fall = _direction(metric, slope, steps, bends, taken, step)
    return x


@kernel
def _direction(metric: Array, slope: Array, steps: Array, bends: Array, taken: int, out: Array) -> float:
    """The slope divided by the curvature, by the two-loop recursion. Returns how fast the value falls."""
    shares, curves, scale = np.empty(MEMORY), np.empty(MEMORY), 0.1
    for i in range(len(out)):
        out[i] = slope[i]
    for age in range(min(taken, MEMORY)):
        past = (taken - 1 - age) % MEMORY
        curves[past] = _dot(metric, steps[past], bends[past])
        shares[past] = _dot(metric, steps[past], out) / curves[past]
        for i in range(len(out)):
            out[i] -= shares[past] * bends[past, i]
        if age == 0:
            scale = curves[past] / _dot(metric, bends[past], bends[past])
    for i in range(len(out)):
        out[i] *= scale
    for age in range(min(taken, MEMORY) - 1, -1, -1):
        past = (taken - 1 - age) % MEMORY
        share = shares[past] - _dot(metric, bends[past], out) / curves[past]
        for i in range(len(out)):
            out[i] += share * steps[past, i]
    return _dot(metric, slope, out)


@inner_sum
def _dot(metric: Array, a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += metric[i] * a[i] * b[i]
    return total
