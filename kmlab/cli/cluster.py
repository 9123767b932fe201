"""`kmlab cluster FILE`: from a table to named and described segments."""

import argparse
import json
import sys

from .tables import add_table_arguments, reading, say, spare_the_collector

QUIET_BYTES = 2_000_000  # a smaller file is done before progress could be read


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", type=int, help="the number of segments (default: the most useful)")
    add("--columns", metavar="A,B", help="the columns to cluster on, by name or by place from 1")
    add("--exclude", metavar="A,B", help="columns not to cluster on; they still describe the segments")
    add("--names", metavar="A,B,C", help="a name for each segment, the largest first")
    add("--trim", type=float, default=0, metavar="SHARE", help="set the farthest rows aside, such as 0.02")
    add(
        "--scale",
        choices=["auto", "standard", "none"],
        default="auto",
        help="standard gives columns equal spread; auto, the default, also heeds skew and shared units",
    )
    add("--seed", type=int, default=0, help="the seed of the random choices (default: 0)")
    add_table_arguments(parser, "NAME_clusters")


def run(args: argparse.Namespace) -> int:
    spare_the_collector()
    from kmlab.proof.warm_up import compiling_meanwhile
    from kmlab.report import write_report
    from kmlab.segments import cluster
    from kmlab.segments.model import FILE_NAME
    from kmlab.tables import explain, read_table

    def progress(step: str) -> None:
        if args.file.stat().st_size > QUIET_BYTES:
            print(f"{step} ...", file=sys.stderr)

    progress(f"Reading {args.file.name}")
    table = read_table(args.file, **reading(args))
    progress(f"Clustering {len(table.cells):,} rows")
    choices = {name: getattr(args, name) for name in ("columns", "exclude", "names", "trim", "scale", "seed")}
    if args.json:
        print(json.dumps(cluster(table, args.k, **choices).to_dict()))
        return 0
    with compiling_meanwhile():
        result = cluster(table, args.k, **choices)
    progress("Writing the report")
    report, labelled = write_report(result, args.out, args.force)
    say(f"{explain.as_text(result)}\n\nWrote {report}, {labelled} and {report.with_name(FILE_NAME)}")
    return 0
