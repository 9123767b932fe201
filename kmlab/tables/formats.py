"""Any source into a grid of cells. A file's kind is told by its first bytes, since names mislead."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from .delimited import decode, read_text
from .grid import MAX_BYTES, Decision, Grid, check_bytes, check_size, listed
from .matlab import candidates, variables
from .numbers import is_number

Source: TypeAlias = str | os.PathLike[str] | BinaryIO | pd.DataFrame | np.ndarray

PACKED: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
    rb"\(\xb5/\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
FOREIGN = {  # the encoding detector names many more
    "a MATLAB v7.3 file (save it with -v7)": rb"MATLAB 7\.3",
    "HDF5 or netCDF": rb"\x89HDF|CDF[\x01\x02]",
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>|[q-s][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a PDF file": rb"%PDF-",
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|\?xml|html|head|meta|body|table|div|style)\b",
    "JSON": rb'(\xef\xbb\xbf)?\s*((\[\s*)?\{\s*"|\[\s*\[[^\n]*\],\s?\[)',
}
WORKBOOK = rb"PK\x03\x04|\xd0\xcf\x11"
MAT = (
    rb"(?s)MATLAB \d\.\d MAT|[\0\n\x14\x1e(2-3]\0\0\0.{8}[\0\x01]\0\0\0.\0\0\0[A-Za-z]"  # v4 has no signature
)
ARFF = re.compile(r"(?i)(?:%[^\r\n]*+|\s)*+@relation")


def load(source: Source, sheet: str | None, encoding: str | None, sep: str | None, quote: str | None) -> Grid:
    if (data := _content(source)) is None:
        return _bare(source)
    for kind, magic in FOREIGN.items():
        if re.match(magic, data[:4096]):
            raise ValueError(f"the file is {kind}, which kmlab does not read: save the table as CSV")
    for magic, reader in ((WORKBOOK, _workbook), (MAT, _mat), (b"\x93NUMPY", _npy), (b"PAR1\x15", _parquet)):
        if re.match(magic, data):
            with _library_errors():
                return reader(io.BytesIO(data), sheet)
    text, encoding = decode(data, encoding)
    return _arff(text) if ARFF.match(text) else read_text(text, encoding, sep, quote)


def sheet_names(source: Source) -> list[str]:
    """What `sheet` may be: a workbook's visible sheets, or a .mat file's variables. Empty for all else."""
    with suppress(ValueError), _library_errors():
        if re.match(WORKBOOK, data := _content(source) or b""):
            return [about.name for about in _book(io.BytesIO(data)).sheets_metadata if _visible(about)]
        if re.match(MAT, data):
            return list(candidates(variables(io.BytesIO(data))))
    return []


def _content(source: Source) -> bytes | None:
    """A file's bytes, unpacked. None for a table in memory."""
    if isinstance(source, str | os.PathLike):
        check_bytes(Path(source).expanduser().stat().st_size)
        with Path(source).expanduser().open("rb") as file:
            return _content(file)
    if not hasattr(source, "read") or isinstance(source, pd.DataFrame):
        return None
    data = _read(source)
    with _library_errors():
        return _unpack(data)


@contextmanager
def _library_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the libraries' errors share no base class
        if type(error) is ValueError or isinstance(error, MemoryError):
            raise
        raise ValueError(f"the file is damaged, locked or of another kind: {error}") from None


def _read(file: Any) -> bytes:
    data = file.read(MAX_BYTES + 1)
    check_bytes(len(data))
    return data.encode() if isinstance(data, str) else data


def _unpack(data: bytes) -> bytes:
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_bytes(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX", name)]
        if len(names) == 1:
            return archive.read(names[0])
        if not any(name.startswith(("xl/", "content.xml")) for name in names):
            kind = "a Word document" if "word/document.xml" in names else f"a zip archive of {listed(names)}"
            raise ValueError(f"the file is {kind}: give the table as a file of its own")
    unpack = next((unpack for magic, unpack in PACKED.items() if re.match(magic, data)), None)
    return _read(unpack(io.BytesIO(data))) if unpack else data


def _bare(data: Any) -> Grid:
    if np.ndim(data) not in (1, 2) and not isinstance(data, dict):
        raise ValueError(f"expected a file or a table of rows and columns, not {np.ndim(data)} dimensions")
    frame = pd.DataFrame(data, copy=False)
    check_size(*frame.shape)
    if isinstance(data, np.ndarray) and not data.dtype.names:
        frame.columns = [""] * frame.shape[1]
    return Grid(frame, bare=True)


def _choose(sizes: dict[str, float], wanted: str | None, kind: str) -> tuple[str, list[Decision]]:
    """The sheet or variable that was asked for, by name or place, or else the one with most numbers."""
    if not sizes:
        raise ValueError(f"the file has no {kind} of numbers")
    if wanted is None:
        best = max(sizes, key=sizes.__getitem__)
        reason = f"read {kind} {best!r}: of {listed(list(sizes))}, it has the most numbers"
        return best, [Decision("sheet", reason, "--sheet")] * (len(sizes) > 1)
    names = {str(place): name for place, name in enumerate(sizes, 1)} | {name: name for name in sizes}
    if str(wanted) not in names:
        raise ValueError(f"there is no {kind} {wanted!r}; the file has {listed(list(sizes), 20)}")
    return names[str(wanted)], []


def _book(file: BinaryIO) -> Any:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(file):
        _check_corners(zipfile.ZipFile(file))
    file.seek(0)
    return CalamineWorkbook.from_filelike(file)


def _visible(about: Any) -> bool:
    return bool(about.typ == about.typ.WorkSheet and about.visible == about.visible.Visible)


def _workbook(file: BinaryIO, wanted: str | None) -> Grid:
    book, sheets, sizes = _book(file), {}, {}
    for about in (about for about in book.sheets_metadata if about.typ == about.typ.WorkSheet):
        sheet = sheets[about.name] = book.get_sheet_by_name(about.name, load_merged_cells=False)
        check_size(sheet.total_height, sheet.total_width)
        top = [is_number(str(cell)) for row in sheet.to_python(nrows=100) for cell in row]
        sizes[about.name] = (sum(top) + 0.5) / max(len(top), 1) * sheet.height * sheet.width * _visible(about)
    name, decisions = _choose(sizes, wanted, "sheet")
    rows = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
    return Grid(pd.DataFrame([list(map(_plain, row)) for row in rows], dtype=object), decisions, sheet=name)


def _plain(cell: Any) -> Any:
    """Excel keeps whole numbers as floats; an error such as #DIV/0! becomes its text."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else getattr(cell, "value", cell)


def _check_corners(archive: zipfile.ZipFile) -> None:
    """One stray cell in the far corner makes a small workbook vast. Formats stretch it too, so be lenient."""
    for name in filter(re.compile(r"xl/worksheets/.*\.xml").fullmatch, archive.namelist()):
        if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(name).read(4096)):
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
            if int(corner[2]) * columns > MAX_BYTES // 10:
                check_size(int(corner[2]), columns)


def _mat(file: BinaryIO, wanted: str | None) -> Grid:
    arrays = variables(file)
    arrays = candidates(arrays) if wanted is None else arrays | candidates(arrays)
    name, decisions = _choose({name: array.size for name, array in arrays.items()}, wanted, "variable")
    rivals = [other for other, array in arrays.items() if 10 * array.size > arrays[name].size]
    if wanted is None and len(rivals) > 1:
        shapes = [f"{other} ({' x '.join(map(str, arrays[other].shape))})" for other in rivals]
        raise ValueError(f"the data may be {listed(shapes, 20)}: name one with --sheet")
    if (
        isinstance(array := arrays[name], np.ndarray) and array.dtype == object
    ):  # cells, perhaps with a header
        return Grid(pd.DataFrame(array), decisions, sheet=name)
    return Grid(_bare(array).cells, decisions, bare=True, sheet=name)


def _npy(file: BinaryIO, _sheet: str | None) -> Grid:
    array = np.load(file, allow_pickle=False)
    return _bare(array.astype(array.dtype.newbyteorder("="), copy=False))


def _parquet(file: BinaryIO, _sheet: str | None) -> Grid:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    check_size(parquet.metadata.num_rows, parquet.metadata.num_columns)
    return _bare(parquet.read().to_pandas(ignore_metadata=True, integer_object_nulls=True))


def _arff(text: str) -> Grid:
    from scipy.io.arff import loadarff

    try:
        frame = pd.DataFrame(loadarff(io.StringIO(text, None))[0])
    except Exception as error:
        raise ValueError(f"cannot read this ARFF file: {error}") from None
    nominal = frame.select_dtypes(object)
    return _bare(
        frame.assign(**{name: nominal[name].str.decode("ascii").astype("category") for name in nominal})
    )
