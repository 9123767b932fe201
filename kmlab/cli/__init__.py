"""The `kmlab` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from .. import __version__

COMMANDS = {
    "run": "run the notebooks that experiments.yaml lists, and report on them",
    "cluster": "find and explain the groups in a table",
    "assign": "put the rows of a new table into saved segments",
    "init": "copy the notebooks, data and experiments.yaml into a folder to work on",
    "refresh": "run notebooks and store their new outputs in them",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="kmlab", description="A lab for understanding k-means.")
    parser.add_argument("--version", action="version", version=f"kmlab {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in argv[:1]:
            module = importlib.import_module(f".{name}", __name__)
            module.add_arguments(command)
    args = parser.parse_args(argv)
    if not args.command:
        parser.print_help()
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    try:
        return module.run(args)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except MemoryError:
        return _fail("out of memory")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return _fail(str(error))


def _fail(message: str, status: int = 2) -> int:
    print(f"kmlab: {message}", file=sys.stderr)
    return status
