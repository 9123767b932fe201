"""What `kmlab cluster` and `kmlab assign` share: how a table is read, and how a result is put out."""

import argparse
import atexit
import gc
from pathlib import Path
from typing import Any

READING = ("sheet", "encoding", "sep", "quote", "decimal", "header", "rows", "missing")


def add_table_arguments(parser: argparse.ArgumentParser, folder: str) -> None:
    add = parser.add_argument
    kinds = "delimited text (also compressed), a workbook, Parquet, ARFF, .mat or .npy"
    add("file", type=Path, metavar="FILE", help=kinds)
    add("--out", type=Path, metavar="DIR", help=f"where to write the results (default: {folder})")
    add(
        "--force", action="store_true", help="replace files there that are edited or not this input's results"
    )
    add("--json", action="store_true", help="print the result as JSON and write no files")
    add = parser.add_argument_group("how to read the file (default: found from the file)").add_argument
    add(
        "--missing",
        action="append",
        metavar="CODE",
        help="a value that means missing; may be repeated; none turns off the search for such codes",
    )
    add("--sheet", metavar="S", help="a workbook's sheet or a .mat file's variable, by name or place")
    add("--encoding", metavar="E", help="the text's encoding, such as gbk or cp1252")
    add("--sep", metavar="C", help="the separator: a character, or tab, blanks or none")
    add(
        "--quote",
        metavar="C",
        help='none if " is a plain character, as in 12"; " to trust cells that span lines',
    )
    add("--decimal", choices=[".", ","], metavar="C", help="the decimal mark: a point or a comma")
    add("--header", type=int, metavar="N", help="the row that holds the names, or 0 for none")
    add("--rows", type=int, nargs=2, metavar=("FIRST", "LAST"), help="the rows that hold the data")


def reading(args: argparse.Namespace) -> dict[str, Any]:
    return {option: getattr(args, option) for option in READING}


def spare_the_collector() -> None:
    """pandas and numba load many objects that never die. Sifting them takes a seventh of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def say(text: str) -> None:
    """Print text that holds a user's names, which may hold terminal codes."""
    print("".join(c if c.isprintable() or c == "\n" else " " for c in text))
