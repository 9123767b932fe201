"""Numbers as people write them: 1,234.5 and 1.234,5, (12), $5, 40%, 3 kg, and the words for "missing"."""

import math
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from numbers import Real
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = re.compile(r"|[-—.?/*]+|#?n[./]?a\.?|<na>|n\.?d\.?|nan|nat|null|none|nil|missing|\\n|无|缺失", re.I)
CURRENCY = r"(?:R|US)?[$€£¥₹₩]|USD|EUR|GBP|CHF|RMB"
NUMBER = re.compile(
    rf"(?P<bracket>\()?(?P<sign>[-+]?)(?P<currency>{CURRENCY})? *(?P<inner>[-(]?)"
    r"(?P<digits>(?:[\d.,' ]*\d)\.?)(?P<exponent>[eE][-+]?\d+)?(?P<minus>-?)\)? ?"
    r"(?P<unit>(?![eE][-+]?\d?\)?$)[^\d\s.,:;|()\\+-][^\d\s,;|()\\]{0,9}[23]?)?\)?"
)
DIGITS = {  # by decimal mark; the groups of two are India's
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{other} ']\d{{2,3}})*[{other} ']\d{{3}})(?:[{mark}](\d*))?")
    for mark, other in (".,", ",.")
}


class Reading(NamedTuple):
    values: dict[str, float]  # for each decimal mark under which the text is a number
    unit: str = ""


class Column(NamedTuple):
    values: np.ndarray  # NaN where there is no number
    words: np.ndarray  # True where the cell is neither a number nor missing
    unit: str = ""
    kind: str = "measurement"
    reason: str = ""

    @property
    def numeric(self) -> bool:
        return int((~np.isnan(self.values)).sum()) >= max(1, int(self.words.sum()))


@lru_cache(maxsize=2**16)
def read_cell(text: str) -> Reading:
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–’", "--'")).strip()
    if len(text) > 60 or text.count("(") != text.count(")") or not (part := NUMBER.fullmatch(text)):
        return Reading({})
    sign = "-" if part["bracket"] or part["sign"] == "-" or part["inner"] or part["minus"] else ""
    values = {}
    for mark, pattern in DIGITS.items():
        if digits := pattern.fullmatch(part["digits"]):
            whole = "".join(filter(str.isdigit, digits[1]))
            values[mark] = float(f"{sign}{whole}.{digits[2] or 0}{part['exponent'] or ''}")
    return Reading(values, (part["currency"] or "") + (part["unit"] or ""))


def is_number(text: str) -> bool:
    return bool(read_cell(text).values)


def as_text(cells: pd.Series) -> pa.ChunkedArray:
    """Trimmed text. A cell that holds a true number is spelt so that either decimal mark reads it alike."""

    def spell(cell: object) -> str:
        return f"{float(cell):.17e}" if isinstance(cell, Real) and not isinstance(cell, bool) else str(cell)

    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(spell, na_action="ignore").astype("str")
    return pc.utf8_trim_whitespace(pa.chunked_array(pa.array(cells)).fill_null(""))


def filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind != "O":
        return cells.notna().to_numpy()
    return pc.not_equal(as_text(cells), "").to_numpy()


def parse(cells: pd.Series, mark: str) -> Column:
    """A column's numbers. `mark`, the decimal mark, settles only the cells that could be read both ways."""
    if cells.dtype.kind in "iuf":
        return _finite(cells.to_numpy(float, na_value=np.nan))
    if mark == "." and isinstance(cells.dtype, pd.StringDtype):
        with suppress(pa.ArrowInvalid):  # a clean column, at twice the speed
            return _finite(np.asarray(pa.array(cells).cast("double")))
    text = as_text(cells)
    unit, other = _usual_unit(text), "," if mark == "." else "."
    # Arrow reads the cells of the usual form, and `read_cell` each different spelling among the rest.
    number = rf"(\d+|[1-9]\d?\d?([{other}]\d\d\d)+)([{mark}]\d+)?([eE][-+]?\d+)?"
    affix = rf"(\Q{unit}\E)"
    form = f"^(-?{affix}?|{affix}-){number} ?{affix}?$" if _agree("", unit) else f"^-?{number} ?{affix}$"
    usual = pc.match_substring_regex(text, form).to_numpy()
    digits = text.filter(usual)
    for old, new in ((unit or " ", ""), (" ", ""), (other, ""), (mark, ".")):
        digits = pc.replace_substring(digits, old, new)
    rest = text.filter(~usual).combine_chunks().dictionary_encode()
    spellings, which = rest.dictionary.to_pylist(), rest.indices.to_numpy()
    values, missing = np.empty(len(text)), np.zeros(len(text), bool)
    values[usual] = digits.cast("double").to_numpy()
    values[~usual] = np.array([_value(read_cell(spelling), mark, unit) for spelling in spellings])[which]
    missing[~usual] = np.array([bool(MISSING.fullmatch(spelling)) for spelling in spellings], bool)[which]
    values[np.isinf(values)] = np.nan
    return Column(values, np.isnan(values) & ~missing, unit)


def _usual_unit(text: pa.ChunkedArray) -> str:
    text = text.filter(pc.not_equal(text, ""))
    readings = map(read_cell, text.take(np.arange(0, len(text), len(text) // 40 + 1)).to_pylist())
    return mode([reading.unit for reading in readings if any(reading.values.values())] or [""])


def _finite(values: np.ndarray) -> Column:
    return Column(np.where(np.isinf(values), np.nan, values), np.isinf(values))


def _value(reading: Reading, mark: str, unit: str) -> float:
    value = reading.values.get(mark, next(iter(reading.values.values()), math.nan))
    return value if _agree(reading.unit, unit) or (value == 0 and not reading.unit) else math.nan


def _agree(one: str, other: str) -> bool:
    """5 and $5 are the same amount, but 5 and 5k, or 5 cm and 5 mm, are not."""
    return one == other or (not (one and other) and bool(re.fullmatch(CURRENCY, one + other)))


def decimal_marks(sample: pd.DataFrame, separator: str | None, earlier: dict[str, str]) -> dict[str, str]:
    """Each column's decimal mark, from the cells that read only one way: its own, or else the table's."""
    numbers, votes = {}, {}
    for name, cells in sample.items():
        texts = list(filter(None, as_text(cells).to_pylist())) if cells.dtype.kind == "O" else []
        numbers[name] = texts if 2 * sum(map(is_number, texts[:20])) >= len(texts[:20]) else []
        marked = (text for text in numbers[name] if re.search(r"[.,](?!\d+e[-+])", text))
        readings = (read_cell(text).values for text in marked)
        votes[name] = Counter(islice((next(iter(values)) for values in readings if len(values) == 1), 15))
    everywhere: Counter[str] = sum(votes.values(), Counter())
    return {
        name: max(own or everywhere, key=(own or everywhere).__getitem__, default=None)
        or earlier.get(name)
        or _guess(name, numbers[name], separator)
        for name, own in votes.items()
    }


def _guess(name: str, column: list[str], separator: str | None) -> str:
    """The mark of a column in which only cells such as 1,234 could have told."""
    doubtful = [text for text in column if len(set(read_cell(text).values.values())) > 1]
    if not doubtful:
        return "."
    seen = "," if "," in doubtful[0] else "."
    if len(doubtful) >= 10 and any(re.fullmatch(r"\D*[1-9]\d\d\D*", text) for text in column):
        return "." if seen == "," else ","  # whole hundreds beside them, and no shorter fraction: thousands
    if separator == "," or (seen == "." and separator != ";"):
        return "."
    raise ValueError(
        f"in column {name!r}, {doubtful[0]!r} may have a decimal mark or a thousands mark: "
        "give the decimal mark with --decimal . or --decimal ,"
    )
