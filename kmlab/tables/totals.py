"""Rows that sum up other rows. Their values give them away, when chance would not have matched so well."""

from itertools import takewhile

import numpy as np
import pyarrow as pa

from .numbers import Column, has

SUMMARY = (
    r"(?i)^(sum|mean|average|avg|median|sd|std|min|max|平均值?)\W*$|(totals?|summe|gesamt|[合总小]计)\W*$"
)
TOTAL = r"(?i)^((grand )?totals?|sum|summe|gesamt|[合总]计):?$"
PROOF = 1e-4  # a match that chance gives more often than this is not believed
LEAD = 0.05  # a subtotal may be this doubtful, if with the others it comes to a proof
NAMED = 0.01  # how far a label such as "Total" lowers the chance
DEEPEST = 10  # the most rows of statistics in one stack
LONGEST = 50_000  # the most rows under one subtotal
BUDGET = 500_000  # cells studied; a longer table is judged by fewer columns, and its sum alone


def find_totals(columns: dict[str, Column], texts: dict[str, pa.Array]) -> np.ndarray:
    """The places of the rows that hold sums, means or other statistics of other rows."""
    numbers = [column.values for column in columns.values() if column.numeric]
    if not numbers or (n := len(numbers[0])) < 3:
        return np.empty(0, int)
    some = np.linspace(0, len(numbers) - 1, min(len(numbers), 40, max(3, BUDGET // n)), dtype=int)
    X, (found, named) = np.array([numbers[j] for j in some]), np.zeros((2, n), bool)
    for labels in [text for name, text in texts.items() if columns[name].words.any()][:2]:
        if (says := has(labels, SUMMARY)).mean() < 0.4:  # or it is somebody's rating
            named |= says
        # "Total" may count more than the rows that are shown, but then it is the largest.
        if len(rows := np.flatnonzero(says)[has(labels.filter(says), TOTAL)]) == 1:
            found[rows] = (
                2 * (X[:, rows[0]] == np.fmax.reduce(X, axis=1)).sum() > np.isfinite(X[:, rows]).sum()
            )
    for _ in range(3):  # subtotals, their totals, and the grand total
        before = found.sum()
        for search, step in ((_overall, 1), (_subtotals, 1), (_subtotals, -1)):
            rows = np.flatnonzero(~found)[::step]
            found[rows[search(X.take(rows, axis=1).T, named[rows])]] = True
        if found.sum() == before:
            break
    return np.flatnonzero(found)


def _overall(X: np.ndarray, named: np.ndarray) -> list[int]:
    """The rows that sum up all the others: a stack at either end, or one row anywhere."""
    n, total = len(X), np.nansum(X, axis=0)
    depths = range(1, min(DEEPEST + 1, n - 1) if X.size <= BUDGET else 0)
    stacks = [list(rows) for depth in depths for rows in (range(n - depth, n), range(depth))]
    stacks += [[i] for i in np.flatnonzero(named)[-DEEPEST:]]
    stacks += [[i] for i in _near(2 * X, total, X)[:1] if n > 2]
    best: list[int] = []
    lowest = PROOF
    for rows in stacks:
        chances = _stack(np.delete(X, rows, axis=0), X[rows], named[rows])
        chance = np.prod(chances) * (1 if {0, n - 1} & {*rows} else n)
        if len(chances) == len(rows) and chance < lowest * LEAD ** bool(best):  # a longer stack must gain
            best, lowest = rows, chance
    return best


def _subtotals(X: np.ndarray, named: np.ndarray) -> list[int]:
    """The rows that sum up the rows since the last such row."""
    found: list[int] = []
    start, chance = 0, 1.0
    while True:
        # A total of a higher level, or a group of one, may stand before the next group.
        groups = (_next_subtotal(X, named, start + skip) for skip in range(3 if found else 1))
        rows, odds = next(filter(None, groups), ([], 1.0))
        if not rows:
            # In a list of steps or prices, the third is often the sum of the first two.
            return (
                found if chance < PROOF and (start > min(DEEPEST, len(X) / 2) or named[found].any()) else []
            )
        found, start, chance = found + rows, rows[-1] + 1, chance * odds


def _next_subtotal(X: np.ndarray, named: np.ndarray, start: int) -> tuple[list[int], float] | None:
    first, length = 2, 64
    while first < min(len(X) - start, LONGEST):  # look ever further, so that short groups are quick
        window = X[start : start + length]
        counts, sums = np.cumsum(~np.isnan(window), axis=0), np.cumsum(np.nan_to_num(window), axis=0)
        rows, counts, sums = window[first:], counts[first - 1 : -1], sums[first - 1 : -1]
        likely = np.union1d(_near(rows, sums, rows)[-DEEPEST:], _near(rows * counts, sums, rows)[:DEEPEST])
        for end in start + first + likely:
            chances = _stack(X[start:end], X[end : end + DEEPEST], named[end : end + DEEPEST])
            chances = list(takewhile(lambda chance: chance < LEAD, chances))
            if chances and (odds := np.prod(chances) * (end - start)) < LEAD:
                return list(range(end, end + len(chances))), float(odds)
        first, length = length, 4 * length
    return None


def _near(found: np.ndarray, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The places of the rows that are worth a closer look."""
    return np.flatnonzero(
        2 * (abs(found - sums) < 0.02 * abs(sums)).sum(axis=1) > (abs(rows) > 0).sum(axis=1)
    )


@np.errstate(all="ignore")
def _stack(block: np.ndarray, rows: np.ndarray, named: np.ndarray) -> list[float]:
    """For as long as the rows are statistics of the block: the chance that a row of data would match so."""
    count, total = (~np.isnan(block)).sum(axis=0), np.nansum(block, axis=0)
    squares = np.nansum((block - total / count) ** 2, axis=0)
    ordered, ranks = np.sort(block, axis=0), np.linspace(0, np.maximum(count - 1, 0), 5)
    low, high = (np.take_along_axis(ordered, to(ranks).astype(int), 0) for to in (np.floor, np.ceil))
    quartiles = low + ranks % 1 * (high - low)  # with the extremes
    spreads = np.sqrt([squares / count, squares / (count - 1)])
    statistics = np.vstack([total, total / count, count, spreads, quartiles])
    chances = []
    for row, before, has_name in zip(rows, [block[-1] * np.nan, *rows], named, strict=False):
        miss, slack = (
            abs(statistics - row),
            np.tile(np.fmin(_last_digit(row), 1) * 0.501, (len(statistics), 1)),
        )
        slack[0] *= 1 + np.sqrt(count)  # each term of a sum may have been rounded
        filled = ~np.isnan(row) & ((row != 0) | (total != 0))
        agree = (miss <= slack)[:, filled]
        if 2 * agree.any(axis=0).sum() <= filled.sum() or (row == before).all():
            break
        odds = np.maximum(2 * miss, _grain(np.vstack([block[-20:], row]))) / np.median(
            abs(quartiles - row), axis=0
        )
        odds *= np.fmin(1, _last_digit(row) / np.fmin.reduce(_last_digit(block[-20:])))  # finer than the data
        same = block == row  # a value that the block repeats, or a copy of one of its rows, proves nothing
        odds[:, same.any(axis=0) if same.mean(axis=1).max() > 0.5 else same.sum(axis=0) > 1] = 1
        odds = np.where(agree, np.fmin(odds, 1)[:, filled], np.nan)
        odds = np.vstack([odds, np.fmin(odds[0], odds[1])])  # sums in some columns and means in others
        wrong = np.isnan(odds).sum(axis=1)
        if not (fits := 2 * wrong < filled.sum()).any():
            break
        # Columns go together, so only the three best count as separate evidence.
        chance = np.nanprod(np.sort(odds)[:, :3], axis=1) * np.where(wrong, 10, 1)
        chances.append(min(chance[fits].min(), 1) * (NAMED if has_name else 1))
    return chances


def _grain(values: np.ndarray) -> np.ndarray:
    """The step of which all a column's values are multiples, such as 0.01 or 4.99."""
    digit = np.fmin.reduce(_last_digit(values))
    return digit * np.gcd.reduce(np.nan_to_num(values / digit).clip(-1e18, 1e18).round().astype(np.int64))


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The place of each value's last digit: 0.01 for 30.08, 100 for 500, and NaN for 0."""
    places = 10.0 ** np.add.outer(-np.arange(10), np.floor(np.log10(abs(values))))
    exact = abs(values / places - np.round(values / places)) < 1e-6
    exact[-1] = True
    return np.where(values, (places * exact).max(axis=0), np.nan)
