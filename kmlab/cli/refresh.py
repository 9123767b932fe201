import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: notebooks/*.ipynb")


def run(args: argparse.Namespace) -> int:
    from ..batch.refresh import refresh

    paths = args.notebooks or sorted(Path("notebooks").glob("*.ipynb"))
    if not paths:
        raise ValueError("there is no notebooks/*.ipynb here; name the notebooks to refresh")
    status = 0
    for path in paths:
        if error := refresh(path):
            print(f"{path} is unchanged: {error}", file=sys.stderr)
            status = 1
        else:
            print(f"refreshed {path}")
    return status
