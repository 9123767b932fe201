"""Numbers as people write them: 1,234.5 and 1.234,5, (12), $5, 40%, 3 kg, <0.8, and words for "missing"."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .grid import Decision, listed

MISSING = re.split(
    " ", r" - -- --- – — . .. ... ? / * na n/a n.a. #n/a <na> nd n.d. nan nat null missing \n 缺失"
)
NO_NUMBER = [*MISSING, "none", "nil", "无"]  # among words, "none" is an answer
CURRENCY = r"(?:R|US)?[$€£¥₹₩]|USD|EUR|GBP|CHF|RMB"
NUMBER = re.compile(
    rf"(?P<limit>[<>≤≥]=? ?)?(?P<bracket>\()?(?P<sign>[-+]?)(?P<currency>{CURRENCY})? *(?P<inner>[-(]?)"
    r"(?P<digits>(?:[\d.,' ]*\d)\.?)(?P<exponent>[eE][-+]?\d+)?(?P<after>[-+]?)\)? ?"
    r"(?P<unit>(?![eE][-+]?\d?\)?$)[^\d\s.,:;|()\\+-][^\d\s,;|()\\]{0,9}(?:(?<=[a-z])[23])?)?\)?"
)
DIGITS = {  # by decimal mark; the groups of two are India's
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+))(?:\.(\d*))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ ']\d{3})+))(?:,(\d*))?"),
}
EXACT = re.compile(r"\d{17}e")  # how `as_text` spells a true number
PLAIN_POINTS = re.compile(r"(?ms)(?=[-\d.\n]+\Z).*?^-?(0\.\d+|\d+\.(\d\d?|\d{4,}))$")
TYPOGRAPHY = str.maketrans("−–’", "--'")
SAMPLE = 24  # cells of a column from which its unit and decimal mark are learnt


class Reading(NamedTuple):
    values: dict[str, float]  # for each decimal mark under which the text is a number
    unit: str = ""
    limit: bool = False  # as in <0.8 or 3+


@dataclass
class Column:
    values: np.ndarray  # NaN where there is no number
    words: np.ndarray  # True where the cell is neither a number nor missing
    unit: str = ""
    limits: int = 0  # how many cells are like <0.8
    decimal: str | None = None  # None if nothing showed it
    codes: list[float] = field(default_factory=list)  # the values that were taken for missing
    kind: str = "measurement"  # or category, flag, id, date, text, constant, empty
    reason: str = ""  # why it is no measurement

    @property
    def numeric(self) -> bool:
        return int((~np.isnan(self.values)).sum()) - self.limits >= max(1, int(self.words.sum()))

    @property
    def usable(self) -> bool:
        """Whether it can be clustered on, if asked for."""
        return self.kind in ("category", "flag") or (self.numeric and self.kind != "constant")


@lru_cache(maxsize=2**16)
def read_cell(text: str) -> Reading:
    text = unicodedata.normalize("NFKC", text).translate(TYPOGRAPHY).strip()
    if len(text) > 60 or text.count("(") != text.count(")") or not (part := NUMBER.fullmatch(text)):
        return Reading({})
    sign = "-" if part["bracket"] or part["inner"] or "-" in part["sign"] + part["after"] else ""
    values = {}
    for mark, pattern in DIGITS.items():
        if (digits := pattern.fullmatch(part["digits"])) and not (part["exponent"] and "." in digits[1]):
            whole = "".join(filter(str.isdigit, digits[1]))
            values[mark] = float(f"{sign}{whole}.{digits[2] or 0}{part['exponent'] or ''}")
    if text[0] in "<≤" and not sign:  # the laboratories' convention: half the limit of detection
        values = {mark: value / 2 for mark, value in values.items()}
    unit = (part["currency"] or "") + (part["unit"] or "")
    return Reading(values, unit, bool(part["limit"]) or part["after"] == "+")


def is_number(text: str) -> bool:
    return bool(read_cell(text).values)


def same_unit(one: str, other: str) -> bool:
    """5 and $5 are the same amount, but 5 and 5k, or 5 cm and 5 mm, are not."""
    return one == other or (not (one and other) and bool(re.fullmatch(CURRENCY, one + other)))


def as_text(cells: pd.Series) -> pa.Array:
    """Trimmed text. A cell that holds a true number gets an exponent, so that it reads only one way."""

    def spell(cell: object) -> str:
        exact = isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
        return f"{float(cell):.17e}" if exact else str(cell)  # type: ignore[arg-type]

    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(spell, na_action="ignore").astype("string")
    text = pa.array(cells.array, pa.large_string(), from_pandas=True)
    text = text.fill_null("") if text.null_count else text
    trimmed = pc.utf8_trim_whitespace(text)
    return text if trimmed.equals(text) else trimmed  # so that no copy is kept


def filled(cells: pd.Series) -> np.ndarray:
    return np.asarray(pc.not_equal(as_text(cells), "") if cells.dtype.kind == "O" else cells.notna())


def sample(text: pa.Array, size: int = SAMPLE) -> list[str]:
    """Filled cells from all over a column, at steps that follow no pattern in its rows."""
    places = np.flatnonzero(np.asarray(pc.binary_length(text)))
    if len(places) > size:
        places = places[(np.arange(size) * 0.618034 % 1 * len(places)).astype(int)]
    return [cell for cell in text.take(places).to_pylist() if cell.lower() not in NO_NUMBER]


def parse(text: pa.Array, mark: str) -> Column:
    """A column's numbers. `mark`, the decimal mark, settles only the cells that could be read both ways."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            for part in (text[:SAMPLE], text):  # a cast that fails is slow to say so
                values = nulled(part, ["", "NA"]).cast("double")
            return finite(np.asarray(values))
    readings = list(map(read_cell, sample(text)))
    if 4 * sum(bool(reading.values) for reading in readings) < len(readings):
        return Column(np.full(len(text), np.nan), ~_among(text, MISSING))
    unit = mode([reading.unit for reading in readings if any(reading.values.values())] or [""])

    # Arrow reads the cells of the usual form, and `read_cell` each different spelling among the rest.
    other, affix = "," if mark == "." else ".", rf"(\Q{unit}\E)"
    number = rf"(\d+|[1-9]\d?\d?(([{other}]\d\d\d)+|( \d\d\d)+))([{mark}]\d+)?"
    form = f"-?{affix}?{number} ?{affix}?" if same_unit("", unit) else f"-?{number} ?{affix}"
    form = form if unit else rf"{form}|-?\d([{mark}]\d+)?[eE][-+]?\d+"
    usual = has(text, f"^({form})$")
    digits, rest = text.filter(usual), text.filter(~usual)
    for old, new in ((unit or " ", ""), (" ", ""), (other, ""), (mark, ".")):
        digits = pc.replace_substring(digits, old, new)
    spellings = pc.unique(rest)
    readings, which = list(map(read_cell, spellings.to_pylist())), np.asarray(pc.index_in(rest, spellings))
    values, missing = np.empty(len(text)), np.zeros(len(text), bool)
    values[usual] = digits.cast("double")
    values[~usual] = np.array([_value(reading, mark, unit) for reading in readings])[which]
    missing[~usual] = _among(rest, NO_NUMBER)
    values = finite(values).values
    limits = np.array([reading.limit for reading in readings], bool)[which] & ~np.isnan(values[~usual])
    return Column(values, np.isnan(values) & ~missing, unit, int(limits.sum()))


def finite(values: np.ndarray) -> Column:
    return Column(np.where(np.isinf(values), np.nan, values), np.isinf(values))


def nulled(text: pa.Array, words: list[str]) -> pa.Array:
    """Null in place of these words. `if_else` would garble a sliced array in older pyarrows."""
    found = np.asarray(pc.is_in(text, pa.array(words, pa.large_string())))
    return text.take(pa.array(np.arange(len(text)), mask=found)) if found.any() else text


def has(text: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern))


def _among(text: pa.Array, words: list[str]) -> np.ndarray:
    return np.asarray(pc.is_in(pc.utf8_lower(text), pa.array(words)))


def _value(reading: Reading, mark: str, unit: str) -> float:
    value = reading.values.get(mark, next(iter(reading.values.values()), np.nan))
    return value if same_unit(reading.unit, unit) or (value == 0 and not (reading.unit and unit)) else np.nan


def decimal_marks(
    texts: dict[str, pa.Array], given: str | None, separator: str | None, earlier: dict[str, str | None]
) -> tuple[dict[str, str], list[Decision]]:
    """The columns' decimal marks, from cells that read only one way: their own, or else the table's."""
    if given:
        return dict.fromkeys(texts, given), []
    samples: dict[str, list[str]] = {}
    shown = {}
    for name, text in texts.items():
        if PLAIN_POINTS.match("\n".join(cells := sample(text))):  # the usual case, at ten times the speed
            samples[name], shown[name] = [], {"."}
        elif 2 * sum(map(is_number, cells)) >= len(cells):
            if not (own := _marks(cells)):
                own = _marks(cells := sample(text.filter(has(text, "[.,．，]")), 500))
            samples[name], shown[name] = cells, own
    everywhere, marks, said = set().union(*shown.values()), {}, defaultdict(list)
    for name, cells in samples.items():
        fitting = shown[name] or everywhere or set(earlier.get(name) or "")
        doubtful = [cell for cell in cells if len(set(read_cell(cell).values.values())) > 1]
        if doubtful and not fitting and _by_convention(doubtful, texts[name], separator):
            fitting = {"."}
        if len(fitting) == 1:
            marks[name] = mark = min(fitting)
            if "," in "".join(cells) or (mark == "," and doubtful):
                said[mark].append(name)
        elif doubtful:
            raise ValueError(
                f"in column {name!r}, {doubtful[0]!r} may have a decimal mark or a thousands mark: "
                "give the decimal mark with --decimal . or --decimal ,"
            )
    how = {",": "a decimal comma, and any point between thousands", ".": "commas between thousands"}
    return marks, [Decision(listed(said[mark]), f"read with {how[mark]}", "--decimal") for mark in said]


def _marks(cells: list[str]) -> set[str]:
    readings = (read_cell(cell).values for cell in cells if not EXACT.search(cell))
    return {mark for values in readings if len(values) == 1 for mark in values}


def _by_convention(doubtful: list[str], text: pa.Array, separator: str | None) -> bool:
    """Whether a point is safe to assume. Where commas mark decimals, tabs or semicolons part the cells."""
    if "," in doubtful[0]:
        return separator == ","
    # A program that writes 2.010 would write 95.000, and one that writes 95 would write 2.01.
    padded = any(re.search(r"0\D*$", cell) for cell in doubtful)
    whole = has(text, r"^\D*[1-9]\d*\D*$").any()
    return separator in (",", " ", None) and not (padded and whole)
