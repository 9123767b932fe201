"""Results against swept parameters, as coordinates for index.html's SVG, where each dot links to its run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from .run import Run, as_text

COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]  # Okabe and Ito's
MAX_TICKS = 7

Rows = list[tuple[Run, dict[str, Any]]]


def charts(grid: dict[str, list[Any]], rows: Rows, results: list[str]) -> Iterator[dict[str, Any]]:
    """A chart for each swept parameter and each numeric result that varies. Positions run from 0 to 1."""
    swept = {name: values for name, values in grid.items() if len(values) > 1}
    for result in results:
        heights = {run: found[result] for run, found in rows if isinstance(found.get(result), int | float)}
        if len(set(heights.values())) < 2:
            continue
        y_ticks = _round_ticks(min(heights.values()), max(heights.values()))
        low, span = y_ticks[0], y_ticks[-1] - y_ticks[0]
        for parameter, values in swept.items():
            numeric = all(type(value) in (int, float) for value in values)
            texts = [as_text(value) for value in (sorted(values) if numeric else values)]
            x = {text: (place + 0.5) / len(texts) for place, text in enumerate(texts)}
            few = [
                name for name in swept if name not in (parameter, "seed") and len(swept[name]) <= len(COLORS)
            ]
            series: dict[str, dict[float, list]] = defaultdict(lambda: defaultdict(list))
            for run, height in heights.items():
                name, at = "", x[as_text(run.point[parameter])]
                if few:  # colours stand side by side, or the last would hide the others
                    value, among = run.point[few[0]], swept[few[0]]
                    name = f"{few[0]}={as_text(value)}"
                    at += ((among.index(value) + 0.5) / len(among) - 0.5) * 0.4 / len(x)
                series[name][at].append(((height - low) / span, height, run))
            yield {
                "title": f"{result} against {parameter}",
                "x_ticks": list(x.items())[:: math.ceil(len(x) / MAX_TICKS) if numeric or len(x) > 12 else 1],
                "y_ticks": [(f"{tick:.7g}", (tick - low) / span) for tick in y_ticks],
                "joined": numeric and parameter != "seed",
                "radius": 4 if len(heights) <= 50 else 2,
                "series": [
                    (name, color, dots, [(at, fmean(y for y, *_ in dots[at])) for at in sorted(dots)])
                    for (name, dots), color in zip(series.items(), COLORS, strict=False)
                ],
            }


def _round_ticks(low: float, high: float) -> list[float]:
    """A few round numbers that enclose the range."""
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-300):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    rough = high / 6 - low / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
