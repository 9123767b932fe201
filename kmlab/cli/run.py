import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, default="experiments.yaml", help="default: %(default)s")
    add("--only", action="append", default=[], metavar="NAME", help="run this experiment alone (repeatable)")
    add("--out", type=Path, default="runs", metavar="DIR", help="default: %(default)s")
    add("--jobs", type=int, metavar="N", help="runs at a time; default: one for each core")
    add("--force", action="store_true", help="repeat runs that are up to date")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def run(args: argparse.Namespace) -> int:
    from ..batch.runner import run_batch

    # jsonschema would spend over a second loading this optional parser, which nbformat never uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if args.jobs is not None and args.jobs < 1:
        raise ValueError("--jobs must be at least 1")
    if not args.file.is_file():
        raise ValueError(f"there is no file {args.file}; `kmlab init DIR` makes a lab that has one")
    summary = run_batch(args.file, args.out, args.only, args.jobs, args.force, args.scheduler)
    print(
        f"{summary.ran} ran, {summary.reused} up to date, {summary.failed} failed: {args.out / 'index.html'}"
    )
    return 1 if summary.failed else 0
