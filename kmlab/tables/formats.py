"""Any source into a grid of cells. A file's kind is told by its first bytes, since names mislead."""

import io
import os
import re
import zipfile
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pandas as pd

from .delimited import read_text
from .grid import MAX_BYTES, Decision, Grid, check_size, listed
from .numbers import is_number

Source: TypeAlias = str | os.PathLike[str] | BinaryIO | pd.DataFrame | np.ndarray


def load(source: Source, sheet: str | None, encoding: str | None, separator: str | None) -> Grid:
    if isinstance(source, str | os.PathLike):
        _check_bytes(Path(source).expanduser().stat().st_size)
        with Path(source).expanduser().open("rb") as file:
            return load(file, sheet, encoding, separator)
    if (read := getattr(source, "read", None)) is None or isinstance(source, pd.DataFrame):
        return _bare(source)
    data = read(MAX_BYTES + 1)
    data = data.encode() if isinstance(data, str) else data
    _check_bytes(len(data))
    for magic, reader in (
        (rb"PK\x03\x04|\xd0\xcf\x11", _workbook),
        (rb"MATLAB \d\.\d MAT", _mat),
        (b"\x93NUMPY", _npy),
    ):
        if re.match(magic, data):
            try:
                return reader(io.BytesIO(data), sheet)
            except (ValueError, MemoryError):
                raise
            except Exception as error:  # the libraries' errors share no base class
                raise ValueError(f"the file is damaged, locked or of another kind: {error}") from None
    return read_text(data, encoding, separator)


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the file holds over {MAX_BYTES // 10**6:,} MB, which is the limit")


def _bare(data: Any, decisions: tuple[Decision, ...] = ()) -> Grid:
    if np.ndim(data) not in (1, 2) and not isinstance(data, dict):
        raise ValueError(f"expected a file or a table of rows and columns, not {np.ndim(data)} dimensions")
    frame = pd.DataFrame(data, copy=False)
    check_size(*frame.shape)
    if isinstance(data, np.ndarray) and not data.dtype.names:
        frame.columns = [""] * frame.shape[1]
    return Grid(frame, list(decisions), bare=True)


def _choose(sizes: dict[str, int], wanted: str | None, kind: str) -> tuple[str, tuple[Decision, ...]]:
    """The sheet or variable that was asked for, by name or place, or else the one with most numbers."""
    if not sizes:
        raise ValueError(f"the file has no {kind} of numbers")
    if wanted is None:
        best = max(sizes, key=sizes.__getitem__)
        reason = f"read {kind} {best!r}: of {listed(list(sizes))}, it has the most numbers"
        return best, (Decision("file", reason, "--sheet"),) * (len(sizes) > 1)
    names = {str(place): name for place, name in enumerate(sizes, 1)} | {name: name for name in sizes}
    if str(wanted) not in names:
        raise ValueError(f"there is no {kind} {wanted!r}; the file has {listed(list(sizes), 20)}")
    return names[str(wanted)], ()


def _workbook(file: BinaryIO, wanted: str | None) -> Grid:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(file):
        _check_archive(zipfile.ZipFile(file))
    file.seek(0)
    book, sheets, sizes = CalamineWorkbook.from_filelike(file), {}, {}
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = sheets[about.name] = book.get_sheet_by_name(about.name, load_merged_cells=False)
            check_size(sheet.total_height, sheet.total_width)
            top = [cell for row in sheet.to_python(nrows=100) for cell in row]
            share = sum(cell != "" and is_number(str(cell)) for cell in top) / max(len(top), 1)
            sizes[about.name] = round(share * sheet.height * sheet.width) * (
                about.visible == SheetVisibleEnum.Visible
            )
    name, decisions = _choose(sizes, wanted, "sheet")
    rows = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
    return Grid(pd.DataFrame([[_plain(cell) for cell in row] for row in rows], dtype=object), list(decisions))


def _plain(cell: Any) -> Any:
    """Excel keeps whole numbers as floats; an error such as #DIV/0! becomes its text."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else getattr(cell, "value", cell)


def _check_archive(archive: zipfile.ZipFile) -> None:
    """A small workbook can unpack to a vast one, or have one stray cell in its far corner."""
    _check_bytes(sum(member.file_size for member in archive.infolist()))
    for name in filter(re.compile(r"xl/worksheets/.*\.xml").fullmatch, archive.namelist()):
        with archive.open(name) as member:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096)):
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if (
                    int(corner[2]) * columns > MAX_BYTES // 10
                ):  # formats alone stretch this range, so be lenient
                    check_size(int(corner[2]), columns)


def _mat(file: BinaryIO, wanted: str | None) -> Grid:
    from scipy.io import loadmat, whosmat

    if file.read(10) == b"MATLAB 7.3":
        raise ValueError("MATLAB's v7.3 format is not supported: save the file again with -v7")
    shapes = {name: shape for name, shape, kind in whosmat(file) if re.match("double|single|u?int", kind)}
    sizes = {name: shape[0] * shape[1] for name, shape in shapes.items() if len(shape) == 2}
    name, decisions = _choose(sizes, wanted, "matrix")
    if 1 not in shapes[name]:
        check_size(*shapes[name])
        return _bare(loadmat(file, variable_names=[name])[name], decisions)
    names = [other for other in sizes if shapes[other] == shapes[name]] if wanted is None else [name]
    check_size(sizes[name], len(names))
    vectors = loadmat(file, variable_names=names)
    decision = Decision("file", f"read the vectors {listed(names)} as columns", "--sheet")
    return _bare({name: vectors[name].ravel() for name in names}, (decision,))


def _npy(file: BinaryIO, _sheet: str | None) -> Grid:
    array = np.load(file, allow_pickle=False)
    return _bare(array.astype(array.dtype.newbyteorder("="), copy=False))
