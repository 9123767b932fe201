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

from .grid import TEXT, Decision, Grid, check_size
from .numbers import is_number

# With more candidates, a lone £ or ° is taken for a letter of some other alphabet.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "ascii", "cp1252", "gb18030", "cp932"]
NO_FIGURES = bytes.maketrans(b"0123456789.,\n\x1a", b" " * 14)  # they would drown the few letters
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "blanks": " "}  # least doubtful first
NO_SEPARATOR = "\x1f"
# Rows pasted from a program: [1, 2], or (1, 2) or 1 2;
CODE = re.compile(
    r"(\s*(\[+[-+\d.e, ]+\]+|\([-+\d.e]+(, [-+\d.e]+)+\)|\[?[-+\d.e]+( +[-+\d.e]+)+;),?\r?\n){2}"
)
WORD = re.compile(r'"(?:[^"]|"")*"|\S+')


csv.field_size_limit(2**31 - 1)


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    encoding = encoding or ("utf-8" if data.isascii() and b"\0" not in data else _detect(data))
    try:
        return data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a"), codecs.lookup(encoding).name
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"cannot read the file as {encoding} ({error}): give --encoding") from None


def _detect(data: bytes) -> str:
    from chardet import detect

    letters = data[:16] + data[16:].translate(NO_FIGURES)  # a signature may hold figures
    found = detect(letters, max_bytes=len(data), compat_names=False, include_encodings=ENCODINGS)
    if not found["encoding"]:
        kind = str(found["mime_type"]).replace("application/octet-stream", "binary data")
        raise ValueError(f"the file is {kind}, which kmlab does not read: save the table as CSV")
    return found["encoding"]


def read_text(text: str, encoding: str, separator: str | None, quote: str | None) -> Grid:
    if quote not in (None, '"', "none"):
        raise ValueError('the quote must be " or none')
    if CODE.match(text):
        text = re.sub(r"[][();]", "", text)
    head = [line for line in re.split("[\r\n]+", text[:2_000_000], maxsplit=300)[:300] if line.strip()]
    if not head:
        raise ValueError("the file is empty")
    head = [line.replace('"', "") for line in head] if quote == "none" else head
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
    cells, fields = _parse(text, separator.replace(" ", "\t"), width, quote != "none")
    if quote != "none" and '"' in text and len(fields) < lines + (text[-1] not in "\r\n"):
        _check_quotes(text, separator.replace(" ", "\t"), width, trusted=quote == '"')
    name = next((name for name, character in names.items() if character == separator), separator)
    decisions = [Decision("file", f"read as {encoding} text; separator: {name}", "--encoding, --sep")]
    return Grid(cells, decisions, separator=separator, encoding=encoding, fields=fields)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return WORD.findall(line)
    return next(csv.reader([line.replace(f'{separator} "', f'{separator}"')], delimiter=separator))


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
        if best == " " and any(re.search(r" (0\d\d|[^-+\d. ])", lines[i]) for i in whole):  # 12 050, or 3 kg
            return NO_SEPARATOR
        if any(len(_split(line, best)) == 1 for line in above or [lines[i] for i in whole]):
            return NO_SEPARATOR
    if scores[best] > max(len(whole) / 2, len(lines) / 20):
        return best
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)]  # among words
    return marks[0] if marks and 2 * len(whole) < len(lines) else NO_SEPARATOR


def _tabbed(line: str, width: int) -> str:
    """A line of blank-separated fields, with one tab between them."""
    words = WORD.findall(line) if '"' in line else line.split()
    if len(words) > width:  # "# x y", or names of two words between wider gaps
        choices = [words[1:]] if words[0] in "#%" and ":" not in line else []
        choices.append(re.split(r"\s{2,}|\t", line.strip()))
        words = next((choice for choice in choices if len(choice) == width), words)
    return "\t".join(words)


def _check_quotes(text: str, separator: str, width: int, trusted: bool) -> None:
    """Where a cell spans lines, a ditto or inch mark may have swallowed rows."""
    lines = io.StringIO(text, "").readlines()
    reader, start = csv.reader(lines, delimiter=separator, strict=True), 0
    advice = "give --quote none if it is a plain character"
    try:
        for _ in reader:
            spanned = list(filter(str.strip, lines[start : reader.line_num]))
            if spanned[1:] and not trusted and all(line.count(separator) >= width - 1 for line in spanned):
                cell = f"the quotation mark in row {start + 1}, {spanned[0].strip()[:40]!r},"
                raise ValueError(f"{cell} swallows lines that look like rows: {advice}, or else --quote '\"'")
            start = reader.line_num
    except csv.Error:
        raise ValueError(f"a quotation mark in row {start + 1} is not closed: {advice}") from None


def _parse(text: str, separator: str, width: int, quoted: bool) -> tuple[pd.DataFrame, np.ndarray]:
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
                quote_char='"' if quoted else False,
                newlines_in_values=quoted and '"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).to_pandas(types_mapper=lambda _: TEXT)

    try:
        cells = read(None)
    except pa.ArrowInvalid:  # only a single thread knows the numbers of the rows it sets aside
        cells = read(set_aside)
    cells.columns, fields = range(width), np.full(len(cells) + len(odd), width)
    if odd:
        rows = [_split(line, separator) if quoted else line.split(separator) for line in odd.values()]
        cells.index = np.delete(np.arange(len(fields)), list(odd))
        fields[list(odd)] = [len(row) for row in rows]
        check_size(len(fields), widest := fields.max())
        rows = [row + [""] * (widest - len(row)) for row in rows]
        cells = pd.concat([cells, pd.DataFrame(rows, list(odd), dtype=TEXT)]).sort_index().fillna("")
    return cells, fields
