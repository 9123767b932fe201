"""Text into a grid of cells, with the separator found from the text itself."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from .grid import Decision, Grid, check_size
from .numbers import is_number

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SEPARATORS = {
    "tab": "\t",
    "semicolon": ";",
    "bar": "|",
    "comma": ",",
    "blanks": " ",
}  # the least doubtful first
NO_SEPARATOR = "\x1f"
# Rows pasted from a program: [1, 2], or (1, 2) or 1 2;
CODE = re.compile(
    r"(\s*(\[+[-+\d.e, ]+\]+|\([-+\d.e]+(, [-+\d.e]+)+\)|\[?[-+\d.e]+( +[-+\d.e]+)+;),?\r?\n){2}"
)
WORD = re.compile(r'"(?:[^"]|"")*"|\S+')


def read_text(data: bytes, encoding: str | None, separator: str | None) -> Grid:
    text, encoding = _decode(data, encoding)
    text = text.removeprefix("\ufeff")
    if CODE.match(text):
        text = re.sub(r"[][();]", "", text)
    head = [line for line in re.split("[\r\n]+", text[:120_000])[:1000] if line.strip()]
    if not head:
        raise ValueError("the file is empty")
    names = SEPARATORS | {"none": NO_SEPARATOR}
    separator = names.get(separator, separator) if separator else _find_separator(head)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(f"the separator must be one character or one of {', '.join(names)}")
    width = mode(len(_split(line, separator)) for line in reversed(head))
    check_size(lines := text.count("\n") or text.count("\r"), width)
    if separator == " ":
        text = "\n".join(_tabbed(line, width) for line in re.split("\r\n?|\n", text))
    elif f'{separator} "' in head[0] + head[-1] and '""' not in text:
        text = text.replace(f'{separator} "', f'{separator}"')  # a quote counts only at the start of a field
    cells, fields = _parse(text, separator.replace(" ", "\t"), width, lines)
    name = next((name for name, character in names.items() if character == separator), separator)
    decisions = [Decision("file", f"read as {encoding} text", "--encoding")]
    decisions += [Decision("file", f"separator: {name}", "--sep")]
    return Grid(cells, decisions, separator=separator, encoding=encoding, fields=fields)


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding:
        try:
            return data.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"cannot read the file as {encoding}: {error}") from None
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10)
    best = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if best is None:
        raise ValueError("not a workbook, .mat, .npy or text in a usual encoding; if text, give --encoding")
    return str(best), best.encoding.replace("_", "-") + "-sig" * data.startswith(codecs.BOM_UTF8)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return WORD.findall(line)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts most lines into equally many fields, a number among them."""
    scores = {}
    for separator in SEPARATORS.values():
        rows = (_split(line, separator) for line in lines)
        widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(is_number, row)))
        scores[separator] = max(widths.values(), default=0)
    best = next(separator for separator, score in scores.items() if score >= 0.8 * max(scores.values()))
    if best == "\t" and scores[" "] > scores[best] and len({line.count("\t") for line in lines}) > 1:
        spaced = sum(" " in line.strip() for line in lines) > len(lines) / 2
        best = best if spaced else " "  # runs of tabs that line the columns up
    if best == "," and 2 * sum(" " in x.strip() and all(map(is_number, x.split())) for x in lines) > len(
        lines
    ):
        best = " "  # 1,5 2,5
    whole = [i for i, line in enumerate(lines) if is_number(line.strip('"'))]
    if 2 * len(whole) >= len(lines) and best in ", ":  # 1,5 may be one number: is any line too short for two?
        above = [line for line in lines[: whole[0]][-1:] if not re.search("[#:`]", line)]
        if any(len(_split(line, best)) == 1 for line in above or [lines[i] for i in whole]):
            return NO_SEPARATOR
    if scores[best] > max(len(whole) / 2, len(lines) / 20):
        return best
    return NO_SEPARATOR if whole else max(SEPARATORS.values(), key=lines[-1].count)


def _tabbed(line: str, width: int) -> str:
    """A line of blank-separated fields, with one tab between them."""
    words = WORD.findall(line) if '"' in line else line.split()
    if len(words) > width:  # "# x y", or names of two words between wider gaps
        choices = [words[1:]] if words[0] in "#%" and ":" not in line else []
        choices.append(re.split(r"\s{2,}|\t", line.strip()))
        words = next((choice for choice in choices if len(choice) == width), words)
    return "\t".join(words)


def _parse(text: str, separator: str, width: int, lines: int) -> tuple[pd.DataFrame, np.ndarray]:
    """All cells as text, and each row's number of fields. Arrow reads the regular rows, csv the rest."""
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    def read(handler: Callable[[pyarrow.csv.InvalidRow], str] | None) -> pd.DataFrame:
        names = [str(j) for j in range(width)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=not handler, block_size=2**23),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).to_pandas()

    try:
        cells = read(None)
    except pa.ArrowInvalid:  # only a single thread knows the numbers of the rows it sets aside
        cells = read(set_aside)
    cells.columns, fields = range(width), np.full(len(cells) + len(odd), width)
    done = 0
    try:
        # Where a cell spans lines, a stray quote may have swallowed rows.
        if len(fields) < lines + (text[-1] not in "\r\n"):
            for _ in csv.reader(io.StringIO(text, ""), delimiter=separator, strict=True):
                done += 1
        rows = [next(csv.reader([line], delimiter=separator)) for line in odd.values()]
    except csv.Error as error:
        raise ValueError(f"a quotation mark in row {done + 1} is not closed ({error})") from None
    if odd:
        cells.index = np.delete(np.arange(len(fields)), list(odd))
        fields[list(odd)] = [len(row) for row in rows]
        check_size(len(fields), widest := fields.max())
        rows = [row + [""] * (widest - len(row)) for row in rows]
        cells = pd.concat([cells, pd.DataFrame(rows, list(odd), dtype="str")]).sort_index().fillna("")
    return cells, fields
