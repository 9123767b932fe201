"""Rows that sum up other rows. Their values give them away, when chance would not have matched so well."""

from itertools import takewhile

import numpy as np
import pyarrow as pa

from .numbers import Column, has

SUMMARY = r"(?i)(^(sum|mean|average|avg|median|sd|std|min|max|平均)|totals?|summe|gesamt|[合总小]计)\W*$"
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
            cells = X[:, rows[0]]
            found[rows] = 2 * (cells == np.fmax.reduce(X, axis=1)).sum() > np.isfinite(cells).sum()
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
        if not (group := next(filter(None, groups), None)):
            break
        found, chance = found + group[0], chance * group[1]
        start = found[-1] + 1
    # In a list of steps or prices, the third is often the sum of the first two.
    early = start <= min(DEEPEST, len(X) / 2) and not named[found].any()
    return found if chance < PROOF and not early else []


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
    close = abs(found - sums) < 0.02 * abs(sums)
    return np.flatnonzero(2 * close.sum(axis=1) > (abs(rows) > 0).sum(axis=1))


@np.errstate(all="ignore")
def _stack(block: np.ndarray, rows: np.ndarray, named: np.ndarray) -> list[float]:
    """For as long as the rows are statistics of the block: the chance that a row of data would match so."""
    count, total = (~np.isnan(block)).sum(axis=0), np.nansum(block, axis=0)
    spreads = np.sqrt(np.nansum((block - total / count) ** 2, axis=0) / [count, count - 1])
    ordered, ranks = np.sort(block, axis=0), np.linspace(0, np.maximum(count - 1, 0), 5)
    low, high = (np.take_along_axis(ordered, to(ranks).astype(int), 0) for to in (np.floor, np.ceil))
    statistics = np.vstack([total, total / count, count, spreads, low + ranks % 1 * (high - low)])
    chances: list[float] = []
    for i, row in enumerate(rows):
        if (chance := _chance(block, statistics, row)) is None or (i and (row == rows[i - 1]).all()):
            break
        chances.append(chance * (NAMED if named[i] else 1))
    return chances


def _chance(block: np.ndarray, statistics: np.ndarray, row: np.ndarray) -> float | None:
    """None unless most cells are one statistic. Its rows are sum, mean, count, two spreads and quartiles."""
    total, count, quartiles = statistics[0], statistics[2], statistics[5:]
    miss, digit = abs(statistics - row), _last_digit(row)
    agree = miss <= 0.501 * np.fmin(digit, 1)
    agree[0] = miss[0] <= 0.501 * np.fmin(digit, 1) * (1 + np.sqrt(count))  # each term may have been rounded
    filled = ~np.isnan(row) & ((row != 0) | (total != 0))
    if 2 * agree[:, filled].any(axis=0).sum() <= filled.sum():
        return None
    # In each column: how near the match is, against how far the data lies.
    nearness = np.maximum(2 * miss, _grain(np.vstack([block[-20:], row])))
    nearness *= np.fmin(1, digit / np.fmin.reduce(_last_digit(block[-20:])))  # more digits than the data has
    odds = np.fmin(1, nearness / np.median(abs(quartiles - row), axis=0))
    same = block == row  # a value that the block repeats, or a copy of one of its rows, proves nothing
    odds[:, same.sum(axis=0) > (0 if same.mean(axis=1).max() > 0.5 else 1)] = 1
    odds = np.where(agree, odds, np.nan)[:, filled]
    odds = np.vstack([odds, np.fmin(odds[0], odds[1])])  # sums in some columns and means in others
    wrong = np.isnan(odds).sum(axis=1)
    # Columns go together, so only the three best count as separate evidence.
    chances = np.nanprod(np.sort(odds)[:, :3], axis=1) * np.where(wrong, 10, 1)
    return min(np.fmin(chances, 1)[2 * wrong < filled.sum()], default=None)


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
