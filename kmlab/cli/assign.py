"""`kmlab assign MODEL FILE`: put new rows into saved segments."""

import argparse
import json
from pathlib import Path

from .tables import add_table_arguments, reading, say, spare_the_collector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model.json that kmlab cluster wrote, or its folder")
    add("--same-scale", action="store_true", help="accept columns whose values look like another unit")
    add_table_arguments(parser, "NAME_assigned")


def run(args: argparse.Namespace) -> int:
    spare_the_collector()
    from kmlab.report import write_assignment
    from kmlab.segments import load
    from kmlab.segments.wording import counted, percent

    model = load(args.model)
    found = model.assign(args.file, args.same_scale, **reading(args))
    if args.json:
        print(json.dumps(found.to_dict()))
        return 0
    path = write_assignment(found, args.out, args.force)
    lines = [f"{found.table.name}: {found.sizes.sum():,} of {len(found.codes):,} rows assigned.", ""]
    for j, (name, rows, share) in enumerate(zip(model.names, found.sizes, found.shares, strict=True)):
        before = percent(model.sizes[j] / sum(model.sizes))
        lines.append(f"{j:>3}  {name}: {counted(rows, 'row')} ({share}; it was {before})")
    decisions = [f"  {what}: {why} [{how}]" for what, why, how in found.table.decisions]
    say("\n".join([*lines, "", *filter(None, [found.remarks]), *decisions, f"Wrote {path}"]))
    return 0
