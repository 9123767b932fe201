"""One command for each job, on any system: python tasks.py run

It first builds .venv, at the versions in constraints.txt. Any other word, such as `cluster`, goes to `kmlab`.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("VENV", ".venv")
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
INSTALL = ["python", "-m", "pip", "install", "--quiet", "--prefer-binary", "-c", "constraints.txt", "-e"]

TASKS = {
    "install": [],
    "run": [["kmlab", "run"]],
    "lab": [["jupyter", "lab", "notebooks"]],
    "test": [["pytest", "-n", "auto", "--maxprocesses", "4"]],
    "lint": [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]],
    "notebooks": [["kmlab", "refresh"]],
    "bench-tools": [[*INSTALL, ".[bench]"]],
}


def call(program: str, *arguments: str, folder: Path = ROOT) -> None:
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    if status := subprocess.call([BIN / program, *arguments], cwd=folder, env=os.environ | path):
        sys.exit(status)


def install() -> None:
    ready, sources = VENV / ".ready", [ROOT / "pyproject.toml", ROOT / "constraints.txt"]
    if ready.exists() and all(source.stat().st_mtime <= ready.stat().st_mtime for source in sources):
        return
    print(f"Installing kmlab in {VENV}. This takes a few minutes, once.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    call(*INSTALL, ".[dev]")
    ready.touch()


def main(task: str = "--help", *arguments: str) -> None:
    if task in ("-h", "--help"):
        print(f"{__doc__}\nTasks: {', '.join(TASKS)}")
        return
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit(f"kmlab needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}")
    install()
    if task not in TASKS:
        call("kmlab", task, *arguments, folder=Path.cwd())
    for command in TASKS.get(task, []):
        call(*command, *arguments)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
