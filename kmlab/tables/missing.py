"""Codes that stand for a missing value, such as -999, -200 or 99."""

import re
from collections import Counter, defaultdict

import numpy as np

from .grid import Decision, listed
from .numbers import Column, read_cell

OFF = "none"
CODE = re.compile(r"-\d+|-?9+\.9+|9+[5-8]?|88+|77+|32767|65535|2147483647|.*e\+[23]\d")


def blank_codes(columns: dict[str, Column], named: list[str]) -> list[Decision]:
    """Make gaps of the named codes, of each column's known ones, and of those that repeat far out."""
    asked = {value for code in named for value in list(read_cell(code).values.values())[:1]}
    far = {name: [] if OFF in named else _far_out(column.values) for name, column in columns.items()}
    repeats: Counter[float] = Counter()
    for name, column in columns.items():
        repeats.update({code: int((column.values == code).sum()) for code in far[name]})
    found = defaultdict(list)
    for name, column in columns.items():
        if any(repeats[code] > 1 for code in far[name]):  # then its fellows need not repeat
            column.codes = sorted({*column.codes, *far[name]})
        for code in asked.union(column.codes):
            if (hits := column.values == code).any():
                column.values[hits] = np.nan
                found[code].append(name)
    decisions = []
    for code, names in found.items():
        why = "as you asked" if code in asked else "as it repeats far outside the other values"
        decisions.append(Decision(listed(names), f"{code:.15g} counts as missing, {why}", "--missing none"))
    return decisions


def _far_out(values: np.ndarray) -> list[float]:
    """The extremes that look like codes and lie further from the rest than the rest is wide."""
    if not any(map(_like_code, (np.fmin.reduce(values), np.fmax.reduce(values)))):
        return []
    levels = np.unique(values[~np.isnan(values)])
    suspects = list(filter(_like_code, np.union1d(levels[:3], levels[-3:]).tolist()))
    rest = np.setdiff1d(levels, suspects)
    if len(rest) < 2 or (len(rest) < 8 and np.diff(rest).min() > 1):  # 99 is a fair price beside 10 and 25
        return []
    step = np.diff(rest[:10]).mean()
    reach = max(np.ptp(rest), 2 * step)
    floor = rest[0] - reach
    if rest[0] >= 0:  # below amounts, a negative number need only stand well apart
        floor = min(0, max(floor, rest[0] - 10 * step))
    return [value for value in suspects if not floor <= value <= rest[-1] + reach]


def _like_code(value: float) -> bool:
    return bool(CODE.fullmatch(f"{value:.15g}"))
