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

import numpy as np
import psutil
from ipykernel.kernelapp import IPKernelApp

import kmlab

PRELOAD = ["ipykernel.debugger", "ipywidgets", "matplotlib.pyplot", "pandas", "kmlab.plots", "kmlab.widgets"]


def warm_up() -> None:
    """Load what most notebooks need: modules, fonts and compiled kernels (which compile here, once)."""
    for module in PRELOAD:
        importlib.import_module(module)
    figure = importlib.import_module("matplotlib.figure").Figure()
    figure.subplots().scatter([0], [0])
    figure.savefig(io.BytesIO())
    points = kmlab.datasets.four_clusters()
    kmlab.metrics.silhouette(points, kmlab.kmeans(points, 4).labels)
    kmlab.trials.repeat(points, 4)


def become_kernel(arguments: list[str], cwd: str) -> None:
    os.setsid()
    os.chdir(cwd)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    np.random.seed()  # noqa: NPY002 - or every kernel would draw the same "random" numbers
    sys.argv[1:] = arguments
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
