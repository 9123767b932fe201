"""Results against swept parameters, as coordinates for index.html's SVG, where each dot links to its run."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import mean, stdev
from typing import Any

from ..plots.colors import COLORS
from .run import Run, as_text

MAX_TICKS = 7


def spread(values: Iterable[float]) -> tuple[float, float]:
    """The mean and the standard deviation."""
    values = list(values)
    return mean(values), stdev(values) if values[1:] else 0


def chart(heights: dict[Run, float], across: str) -> dict[str, Any]:
    """One result against one parameter, or with none over the seeds alone. Positions run from 0 to 1."""
    values = [run.parameters[across] if across else "seeds" for run in heights]
    numeric = all(type(value) in (int, float) for value in values)
    ticks = list(dict.fromkeys(map(as_text, sorted(values) if numeric else values)))
    colored = len({run.setting(without=across) for run in heights}) <= len(COLORS)
    series: dict[str, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run, value in zip(heights, values, strict=True):
        series[run.setting(without=across) if colored else ""][ticks.index(as_text(value))].append(run)
    width = 0.6 / len(ticks) / len(series)  # colours, and seeds within them, stand side by side
    drawn, ends = [], list(heights.values())
    for order, (name, stacks) in enumerate(series.items()):
        dots, means = [], []
        for tick, runs in sorted(stacks.items()):
            left = (tick + 0.2) / len(ticks) + order * width
            dots += [(left + (n + 0.5) / len(runs) * width, heights[run], run) for n, run in enumerate(runs)]
            middle, deviation = spread(map(heights.__getitem__, runs))
            deviation *= colored  # or it would not be the seeds' alone
            means.append((left + width / 2, middle, deviation))
            ends += [middle - deviation, middle + deviation]
        drawn.append((name, COLORS[order], dots, means))
    every = math.ceil(len(ticks) / MAX_TICKS) if numeric or len(ticks) > 12 else 1
    x_ticks = [(text, (place + 0.5) / len(ticks)) for place, text in enumerate(ticks)][::every]
    return {
        "x_ticks": x_ticks,
        "y_ticks": _round_ticks(min(ends), max(ends)),
        "joined": numeric,
        "series": drawn,
    }


def _round_ticks(low: float, high: float) -> list[float]:
    """A few round numbers that enclose the range."""
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-300):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    rough = high / 6 - low / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
