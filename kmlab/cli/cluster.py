"""`kmlab cluster FILE`: from a table to explained clusters."""

import argparse
import json
import sys
from pathlib import Path

READING = ("sheet", "encoding", "sep", "decimal", "header", "rows")
QUIET_BYTES = 2_000_000  # a smaller file is done before progress could be read


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="delimited text, .xlsx, .xls, .mat or .npy")
    add("-k", type=int, help="the number of clusters (default: chosen on the evidence)")
    add("--columns", metavar="A,B", help="the columns to cluster on, by name or by place from 1")
    add(
        "--scale",
        choices=["auto", "standard", "none"],
        default="auto",
        help="standard gives columns equal spread; auto, the default, first tames strong skew",
    )
    add("--seed", type=int, default=0, help="the seed of the random choices (default: 0)")
    add(
        "--out", type=Path, metavar="DIR", help="where to write the report and table (default: NAME_clusters)"
    )
    add("--json", action="store_true", help="print the result as JSON and write no files")
    add = parser.add_argument_group("how to read the file (default: found from the file)").add_argument
    add("--sheet", metavar="S", help="a workbook's sheet or a .mat file's variable, by name or place")
    add("--encoding", metavar="E", help="the text's encoding, such as gbk or cp1252")
    add("--sep", metavar="C", help="the separator: a character, or tab, blanks or none")
    add("--decimal", choices=[".", ","], metavar="C", help="the decimal mark: a point or a comma")
    add("--header", type=int, metavar="N", help="the row that holds the names, or 0 for none")
    add("--rows", type=int, nargs=2, metavar=("FIRST", "LAST"), help="the rows that hold the data")


def run(args: argparse.Namespace) -> int:
    from kmlab.segments import cluster
    from kmlab.tables import read_table

    def progress(step: str) -> None:
        if args.file.stat().st_size > QUIET_BYTES:
            print(f"{step} ...", file=sys.stderr)

    progress(f"Reading {args.file.name}")
    table = read_table(args.file, **{option: getattr(args, option) for option in READING})
    progress(f"Clustering {len(table.cells):,} rows" + " and choosing k" * (args.k is None))
    result = cluster(table, args.k, columns=args.columns, scale=args.scale, seed=args.seed)
    if args.json:
        print(json.dumps(result.to_dict()))
        return 0

    from kmlab.report import write_report
    from kmlab.tables.explain import as_text

    # nbformat's jsonschema would spend over a second loading this optional checker of URLs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    progress("Writing the report")
    paths = write_report(result, args.out)
    text = f"{as_text(result)}\n\nWrote {' and '.join(map(str, paths))}"
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)  # names may hold terminal codes
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0
