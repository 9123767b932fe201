import argparse
import os
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="files that are already there are kept")


def run(args: argparse.Namespace) -> int:
    from ..datasets import LAB
    from ..pages.files import write_whole

    sources = [LAB / "experiments.yaml", *LAB.glob("notebooks/*.ipynb"), *LAB.glob("data/*.*")]
    targets = {args.folder / source.relative_to(LAB): source for source in sorted(sources)}
    new = {target: source.read_bytes() for target, source in targets.items() if not os.path.lexists(target)}
    write_whole(new)
    for target in targets:
        if target not in new:
            print(f"kept {target}")
    print(f"Copied {len(new)} files to {args.folder}. There, try `jupyter lab` or `kmlab run`.")
    return 0
