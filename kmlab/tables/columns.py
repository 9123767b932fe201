"""What kind of thing each column holds. Its values decide; its name supports them, or says so outright."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from .numbers import CURRENCY, Column

Verdict = tuple[str, str]  # a kind, and the reason for it

# These match a whole name in lower case, with its words apart: "CustomerID" is "customer id".
THING = (
    "customer|cust|client|user|member|patient|subject|participant|respondent|student|employee|person|household"
    "|account|order|invoice|ticket|product|item|sample|case|record|row|serial|store|kunde|cliente"
)
IDENTIFIER = re.compile(
    r"(id|cod|c[oó]digo) .*|(.* )?(id|uid|uuid|code|zip|fips|sku|isbn)|unnamed 0"
    r"|(.* )?(zipcode|postcode|code postal|plz|postleitzahl)"
    rf"|({THING}|phone|telephone) ?(id|no|nr|num|number|key)?"
    r"|.*(nummer|编号|序号|学号|工号|代码|编码|邮编|电话)"
)
SERIAL = re.compile(r"(.* )?(no|nr|number|idx|key)|(row )?index|\w{3,}nr|(n[uú]m[eé]ro|номер) \w+|.*[号호]")
CATEGORY = re.compile(
    r"(class|type|group|label|cluster|segment|category|region|sex|gender|status|species|target|channel|zone"
    r"|state|country|city|district|branch|site|department|race|ethnicity|occupation|colou?r|brand|origin"
    r"|month|weekday|quarter|season|类别|类型|性别)( \d+)?"
)
KIND_OF = re.compile(r".* (class|type|group|label|cluster|segment|category|status|sex|gender)|tipo .*")
DATE = re.compile(
    r"(.* )?(date|datetime|timestamp|created|joined|signup|born|dob|fecha)( .*)?|start|end|.*(datum|日期)"
)
YEAR = re.compile(r"(.* )?(year|yr|born|vintage|año|ano|anno|année|год)( .*)?|.*(jahr|年|年份|年度)")
QUANTITY = re.compile(
    r"\b(n|num|number of|no of|count|qty|quantity|total|per|score|rating|stars|satisfaction|quality|size|age"
    r"|years|days|hours|children|kids|\w*rooms|visits|q \d+)\b|数|分"
)
MEASURE = (
    r"[kmgcdμunp]?(m|g|l|s|hz|w|wh|v|a|ah|j|n|pa|bar|b|bps|mol|t|cal|ev|ω|iu|u|eq)|°[cf]?|[ckfhdx]|bn|min|cc"
    r"|(sec|second|minute|hr|hour|day|week|month|yr|year|lb|mile|meter|metre|gram|point|pt|pc|unit|yd|star)s?"
    r"|in|inch|inches|ft|feet|sqft|mi|oz|gal|ha|mph|kph|kmh|kn|mpg|rpm|bpm|mmhg|psi|hpa|hp|bhp|db|ppm|ppb"
    rf"|{CURRENCY}|[^\w\s]|kr|zł|[万亿千公平]?[元円人个件岁歳天次米克斤里分秒]|[万亿]|[кмс]?[гмл]|руб\.?"
)
UNIT = re.compile(rf"(({MEASURE})[23]?)?([/·]({MEASURE})[23]?)*|({CURRENCY})[kmb]", re.I)
DATE_TEXT = re.compile(r"\d{1,4}[-/. ]\w{1,3}[-/. ]\d{1,4}\b|\d\d?:\d\d|\d{4}-\d\d\b|\w{3,9} \d\d?, \d{4}")
CLOCKS = ((15_000, 60_000), (6e8, 2.5e9), (6e11, 2.5e12))  # Excel's days; Unix's seconds and milliseconds
MOST_CATEGORIES = 50
TEXT = "text", "text"


def classify(
    columns: dict[str, Column], cells: pd.DataFrame, categories: Callable[[str], pd.Categorical]
) -> None:
    """Give each column its kind, and the reason for it."""
    # Answers to a questionnaire come in sets, so a scale of 1, 2, 3 that three columns share is no code.
    tops = [np.fmax.reduce(c.values) for c in columns.values() if not (c.values[:100] % 1 > 0).any()]
    for place, (name, written) in enumerate(cells.items()):
        column, verdict = columns[name], TEXT
        if written.dtype.kind in "Mm":
            verdict = "date", "dates or times"
        elif column.numeric:
            verdict = _of_numbers(name, column, written, place == 0, tops) or ("measurement", "")
        if verdict[0] == "text":
            of_words = _of_words(categories(name))
            verdict = verdict if column.numeric and of_words[0] not in ("flag", "category") else of_words
        column.kind, column.reason = verdict


def _of_words(cells: pd.Categorical) -> Verdict:
    levels, count = cells.categories, int(cells.notna().sum())
    if len(levels) < 2:
        return ("constant", "constant") if count else ("empty", "empty")
    if 2 * sum(bool(DATE_TEXT.match(level)) for level in levels[:200]) > len(levels[:200]):
        return "date", "dates or times"
    if len(levels) == count:
        return "id", "text, with a name for each row"
    if len(levels) == 2:
        return "flag", "text with two values"
    if len(levels) <= min(MOST_CATEGORIES, 0.7 * count):
        return "category", f"text, in {len(levels)} categories"
    return TEXT


def _of_numbers(
    name: str, column: Column, cells: pd.Series, first: bool, tops: list[float]
) -> Verdict | None:
    """Why a column of numbers is no measurement, if it is not."""
    values, words = column.values[~np.isnan(column.values)], int(column.words.sum())
    whole = bool((values == np.floor(values)).all())
    if _constant(values, whole):
        return "constant", "constant" + " but for rounding" * bool(np.ptp(values))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "category", "a category code, by its type"
    if words > max(1, 0.2 * len(cells)):
        return "text", f"text, as {words:,} of its cells are not numbers"
    if column.unit and not UNIT.fullmatch(column.unit):
        return "text", f"text, as {column.unit!r} after its numbers is no known unit"
    if 2 * len(values) < len(cells):
        return "empty", f"mostly empty, as only {len(values):,} of {len(cells):,} cells have a number"
    head, named_quantity = _read_name(name)
    if DATE.fullmatch(head) and any(low < values.min() and values.max() < high for low, high in CLOCKS):
        return "date", "dates written as numbers"
    if not whole or (column.unit and column.unit != "年"):
        return None
    if IDENTIFIER.fullmatch(head):
        return "id", "an ID or code, by its name"
    if cells.dtype.kind == "O" and any(re.fullmatch(r"0\d{2,}", str(cell)) for cell in cells[:1000].tolist()):
        return "id", "an ID or code, as it has leading zeros"
    levels, counts = np.unique(values, return_counts=True)
    if (date := _date(head, levels, len(values), named_quantity)) or named_quantity:
        return date
    return _identifier(head, values, counts, first) or _code(head, values, levels, counts, tops)


def _read_name(name: str) -> tuple[str, bool]:
    """What a name is about, as "lines" is of "LinesOfCode"; and whether it speaks of a quantity."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=\d)", " ", re.sub(r" \(\d+\)$", "", name))
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    head = re.split(r" (?:of|per|to|in|by|for|since|last|this) ", words)[0]
    return head, bool(QUANTITY.search(words))


def _constant(values: np.ndarray, whole: bool) -> bool:
    spread, size = np.ptp(values), abs(values).max()
    if whole or spread <= 1e-12 * size:
        return spread == 0 or not whole
    if size < 1e-13:  # what is left when numbers near 1 cancel
        return not (values * 2**62 % 1).any()
    shares = spread < 0.03 * size and np.median(values) in (1, 100)  # rounded shares, added up
    return (spread < 1e-6 * size or shares) and len(np.unique(values)) <= min(7, len(values) / 3)


def _date(name: str, levels: np.ndarray, n: int, quantity: bool) -> Verdict | None:
    low, high = levels[0], levels[-1]
    if YEAR.fullmatch(name) and low >= 1000 and high <= 2200:
        return "date", "years, which are dates"
    if low >= 1950 and high <= min(2030, low + 25) and n >= 3 * len(levels):
        has_unit = " " in name and UNIT.fullmatch(name.split()[-1])
        return None if quantity or has_unit else ("date", "years, which are dates")
    months = levels // 100 if low > 1e7 and (levels % 100 <= 31).all() else levels  # 20240131 or 202401
    if months[0] > 190000 and months[-1] < 210100 and (abs(months % 100 - 6.5) < 6).all():
        return "date", "dates written as numbers"
    return None


def _identifier(name: str, values: np.ndarray, counts: np.ndarray, first: bool) -> Verdict | None:
    n, steps, low, high = len(values), np.diff(values), values.min(), values.max()
    restarts = np.flatnonzero(steps != 1) + 1
    if n >= 12 and 0 < len(restarts) < n / 2.5 and (values[restarts] == low).all():
        kind = "id" if len(counts) > 10 else "category"  # visit 1, 2, 3 can describe rows
        return kind, "an ID, as it counts the rows and starts again within groups"
    span, ordered, repeats = high - low + 1, (steps >= 0).all(), n - len(counts)
    if SERIAL.fullmatch(name) and (_even(values) or (not repeats and (ordered or first))):
        return "id", "an ID, by its name and its even spread"
    # Among n draws from `span` values about n²/2span repeat. If none do, they were dealt out.
    dealt = n * n / (2 * span) > 8 + 10 * repeats
    counted = first and ordered and n >= span * (0.7 if n > 9 else 1)
    # Amounts do not keep to one length of nine digits, nor fill a length of seven from end to end.
    long = n >= 20 and len(f"{low:.0f}") == len(f"{high:.0f}") and (low >= 1e8 or high > 8 * low >= 8e6)
    if n > 3 and repeats <= n // 101 and (dealt or counted or long):
        return "id", "an ID, with a different whole number in each row"
    return None


def _even(values: np.ndarray) -> bool:
    """Numbers that were handed out fill their range evenly, whereas amounts have a peak."""
    low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1])
    return len(values) >= 20 and low > 0 and upper - lower > 0.4 * (high - low)


def _code(
    name: str, values: np.ndarray, levels: np.ndarray, counts: np.ndarray, tops: list[float]
) -> Verdict | None:
    n = len(values)
    if len(levels) == 2 and n > 5 and abs(levels).max() <= 2:
        return "flag", "a yes/no flag or a code with two values"
    if len(levels) <= min(100 if CATEGORY.fullmatch(name) else 20 if KIND_OF.fullmatch(name) else 0, 0.8 * n):
        return "category", "a category code, by its name"
    if levels[0] not in (0, 1) or np.ptp(levels) > len(levels) or n < 5 * len(levels):
        return None
    if counts.max() > 0.95 * n:
        return "category", f"nearly constant, as over 95% of its values are {levels[counts.argmax()]:.0f}"
    if np.count_nonzero(np.diff(values)) < len(levels) <= 100:
        return "category", "a category code, as the rows come in one block for each value"
    # Values from 0 are taken for a count, unless they have no name or are equally common.
    like_codes = levels[0] == 1 or name.startswith("column ") or np.ptp(counts) <= 1
    alone = len(levels) < 10 and np.count_nonzero(abs(tops - levels[-1]) <= 1) < 3
    if like_codes and alone and np.ptp(levels) < len(levels) and not _rating_or_count(counts):
        return "category", "a category code, as its values are not spread like a rating or a count"
    return None


def _rating_or_count(counts: np.ndarray) -> bool:
    """Counts have one peak. Ratings use the usual scales, and do not pile up at 1 with a second peak."""
    peak, steps, slack = counts.argmax(), np.diff(counts), 2 * np.sqrt(counts[1:] + counts[:-1])
    one_peak = (steps[:peak] > -slack[:peak]).all() and (steps[peak:] < slack[peak:]).all()
    if one_peak and counts.max() > 3 * counts.min():
        return True
    return len(counts) in (5, 7, 10) and 2 * counts[0] < counts.sum()
