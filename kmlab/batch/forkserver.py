"""Import the scientific stack once, then fork a clean kernel for each line read from standard input.

This saves the seconds that each kernel would spend on imports. No notebook ever runs in this process.
Its input closes when the parent ends, however it ends, and then every kernel is killed.
"""

import gc
import importlib
import io
import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import ipykernel.debugger  # noqa: F401 - every kernel imports it as it starts
import numpy as np
import psutil
from ipykernel.kernelapp import IPKernelApp

import kmlab
import kmlab.batch.watch


def warm_up() -> None:
    """Load what the lab's notebooks need: modules, fonts and compiled code."""
    for module in ("matplotlib.pyplot", "pandas", "sklearn.cluster", "sklearn.mixture"):
        importlib.import_module(module)
    for package in (kmlab.plots, kmlab.widgets):
        for name in dir(package):
            getattr(package, name)
    points = kmlab.datasets.four_clusters()
    kmlab.plots.scatter(points).savefig(io.BytesIO())
    kmlab.choose_k(points, ks=[4])
    kmlab.trials.repeat(points, 4)


def become_kernel(arguments: list[str], cwd: str) -> None:
    os.setsid()
    os.chdir(cwd)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    np.random.seed()  # noqa: NPY002 - or every kernel would draw the same "random" numbers
    if "matplotlib" in sys.modules and Path("matplotlibrc").is_file():  # read on import, which has been
        sys.modules["matplotlib"].rc_file("matplotlibrc")
    sys.argv[1:] = arguments
    sys.path.insert(0, "")  # the notebook's folder, which -P kept out of the server's path
    IPKernelApp.launch_instance(arguments, parent_handle=os.getppid())


def serve(scratch: str, warm: str) -> None:
    # Keep the two pipes for requests and replies; notebooks must not read or print there.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    with suppress(Exception):  # a notebook that needs the broken part fails by itself, with a traceback
        if warm:
            warm_up()
    gc.freeze()  # the collector would copy every shared page into every kernel
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    try:
        for line in requests:
            if (pid := os.fork()) == 0:
                try:
                    requests.close()
                    replies.close()
                    become_kernel(*json.loads(line))
                finally:
                    os._exit(1)
            print(pid, file=replies, flush=True)
    finally:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
