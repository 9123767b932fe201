"""Which columns measure something, and why the others do not."""

import re

import numpy as np
import pandas as pd

from .numbers import Column

# These match a name in lower case with its words apart: "CustomerID" is "customer id".
IDENTIFIER = re.compile(
    r"^(?!.*\b(of|per)\b)(id\b.*|.*\b(id|uid|uuid|key|code|zip|zipcode|postcode|phone|telephone|fips|sku|isbn))$"
    r"|^unnamed 0$|.*(编号|序号|学号|工号|代码|编码|邮编|电话)"
)
SERIAL = re.compile(r"(.*\b(no|nr|num|number|index|idx|row|serial)|.*(?<!pa)(?<!b)id|)$")
CATEGORY = re.compile(
    r"^cluster\b|\b(class|type|group|label|cluster|segment|category|cat|region|sex|gender|status|species|target"
    r"|channel|zone|state|country|city|district|store|branch|site|department|dept|race|ethnicity|occupation"
    r"|colou?r|brand|origin|month|weekday|quarter|season)( \d+)?$|类别|类型|性别"
)
QUANTITY = re.compile(
    r"\b(n|num|number|no of|count|qty|quantity|total|per|score|rating|stars|satisfaction|quality|size|age"
    r"|years|days|hours|children|kids|\w*rooms|visits|q \d+)\b|数|分"
)
DATE = re.compile(
    r"(?<!candi)date\b|\b(datetime|timestamp|created|joined|born|dob|birth\w*|start|end|signup)\b|日期"
)
YEAR = re.compile(r"\b(year|yr|jahr)\b|年")
CLOCKS = ((15_000, 60_000), (6e8, 2.5e9), (6e11, 2.5e12))  # Excel's days; Unix's seconds and milliseconds
FLAG = "a yes/no flag or a code with two values"


def unusable(column: Column, cells: pd.Series) -> str | None:
    """Why a column cannot be clustered on, even on request."""
    numbers, words = np.count_nonzero(~np.isnan(column.values)), np.count_nonzero(column.words)
    if words > numbers or (words and not numbers):
        shown = cells[column.words].iloc[:200].astype(str)
        if shown.str.match(r"\s*(\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d\d?:\d\d|\d{4}-\d\d\b)").mean() > 0.5:
            return "dates or times"
        return "text, with a name for each row" if shown.is_unique and len(shown) > 2 else "text"
    if not numbers:
        return "empty"
    return "constant" if np.nanmin(column.values) == np.nanmax(column.values) else None


def doubts(cells: pd.DataFrame, columns: dict[str, Column]) -> dict[str, str]:
    """Why some of the usable columns should be left out all the same."""
    reasons, scales = {}, {}
    for place, (name, column) in enumerate(columns.items()):
        values = column.values[~np.isnan(column.values)]
        words = _words(name)
        if isinstance(cells[name].dtype, pd.CategoricalDtype):
            reasons[name] = "a category code, by its type"
        elif column.words.sum() > max(1, 0.2 * len(cells)):
            reasons[name] = f"text, as {column.words.sum():,} of its cells are not numbers"
        elif 2 * len(values) < len(cells):
            reasons[name] = f"mostly empty, as only {len(values):,} of {len(cells):,} cells have a number"
        elif DATE.search(words) and any(low < values.min() and values.max() < high for low, high in CLOCKS):
            reasons[name] = "dates written as numbers"
        elif not column.unit and not (values != np.floor(values)).any():
            levels, counts = np.unique(values, return_counts=True)
            reason = _label(words, values, levels, cells[name], place == 0) or _code(
                words, values, levels, counts
            )
            if reason:
                reasons[name] = reason
            elif not QUANTITY.search(words) and _steps(levels, nameless=words.startswith("column ")):
                scales[name] = counts
    # Answers to a questionnaire come in sets. A lone 1, 2, 3 must look like a rating or a count.
    for name, counts in scales.items():
        alike = sum(abs(len(other) - len(counts)) <= 1 for other in scales.values())
        if alike < 3 and counts.sum() >= 5 * len(counts) and not _rating_or_count(counts):
            reasons[name] = (
                f"a category code, as its {len(counts)} values are not spread like a rating or a count"
            )
    flags = [name for name, reason in reasons.items() if reason == FLAG]
    if len(flags) > 2 and len(columns) - len(reasons) < 2:  # a table of yes/no answers
        return {name: reason for name, reason in reasons.items() if reason != FLAG}
    return reasons


def classify(cells: pd.DataFrame, columns: dict[str, Column]) -> dict[str, Column]:
    """The columns, each with its kind and the reason for it."""
    reasons = {name: why for name, column in columns.items() if (why := unusable(column, cells[name]))}
    if len(columns) > 1:
        reasons |= doubts(cells, {name: c for name, c in columns.items() if name not in reasons})
    kinds = {"ID": "id", "flag": "flag", "date": "date", "constant": "constant", "empty": "empty"}
    found = dict(columns)
    for name, why in reasons.items():
        levels = cells[name].nunique()
        other = "flag" if levels == 2 else "category" if levels <= min(50, len(cells) / 2) else "text"
        kind = next((kind for word, kind in kinds.items() if word in why), other)
        found[name] = columns[name]._replace(kind=kind, reason=why)
    return found


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=\d)", " ", re.sub(r" \(\d+\)$", "", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _label(name: str, values: np.ndarray, levels: np.ndarray, cells: pd.Series, first: bool) -> str | None:
    """Whether whole numbers name their rows or date them."""
    n, low, high = len(values), levels[0], levels[-1]
    if IDENTIFIER.match(name):
        return "an ID or code, by its name"
    if cells.dtype.kind == "O" and any(
        re.fullmatch(r"0\d{2,}", str(cell)) for cell in cells.iloc[:1000].tolist()
    ):
        return "an ID or code, as it has leading zeros"
    if (YEAR.search(name) and low >= 1000 and high <= 2200) or (
        low >= 1900 and high <= 2100 and n > 2 * len(levels) and not QUANTITY.search(name)
    ):
        return "years, which are dates"
    compact = (
        low >= 19000101 and high <= 21001231 and (levels % 10000 <= 1231).all() and (levels % 100 <= 31).all()
    )
    if compact:
        return "dates written as numbers"
    if len(levels) < n * (0.99 if n > 100 else 1) or n < 4:
        return None
    span, ordered = high - low + 1, (np.diff(values) >= 0).all()
    # Among n draws from `span` values about n²/2span repeat. If none do, they were dealt out.
    dealt = n * n / (2 * span) > 8 + 10 * (n - len(levels)) or (
        first and ordered and n >= span * (0.7 if n > 9 else 1)
    )
    long = n >= 20 and low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}")
    serial = SERIAL.match(name) and "of" not in name.split() and (ordered or first or n >= 20)
    if serial or ((dealt or long) and not QUANTITY.search(name)):
        return "an ID, with a different whole number in each row"
    return None


def _code(name: str, values: np.ndarray, levels: np.ndarray, counts: np.ndarray) -> str | None:
    """Whether a few whole numbers stand for categories."""
    n = len(values)
    if QUANTITY.search(name):
        return None
    if CATEGORY.search(name) and len(levels) <= min(100, 0.8 * n):
        return "a category code, by its name"
    if len(levels) == 2 and n > 5 and abs(levels).max() <= 2:
        return FLAG
    if levels[0] not in (0, 1) or levels[-1] - levels[0] >= len(levels) + 1 or n < 5 * len(levels):
        return None
    if counts.max() > 0.95 * n:
        return f"nearly constant, as over 95% of its values are {levels[counts.argmax()]:.0f}"
    if np.count_nonzero(np.diff(values)) < len(levels) <= 100:
        return "a category code, as the rows come in one block for each value"
    if levels[0] == 0 and len(levels) < 5 and np.ptp(counts) <= 1:
        return "a category code, as its few values are equally common"
    return None


def _steps(levels: np.ndarray, nameless: bool) -> bool:
    """Whether the values are 1, 2, 3, ... Those from 0 are taken for a count, if the column has a name."""
    return (
        len(levels) <= 12
        and np.ptp(levels) == len(levels) - 1
        and (levels[0] == 1 or (nameless and levels[0] == 0))
    )


def _rating_or_count(counts: np.ndarray) -> bool:
    """Counts have one peak. Ratings use the usual scales, and do not pile up at 1 with a second peak."""
    peak = counts.argmax()
    slack = np.sqrt(counts[1:] + counts[:-1]) * 2
    steps = np.diff(counts)
    one_peak = (steps[:peak] > -slack[:peak]).all() and (steps[peak:] < slack[peak:]).all()
    if one_peak and counts.max() > 3 * counts.min():
        return True
    return len(counts) in (5, 7, 10) and 2 * counts[0] < counts.sum()
