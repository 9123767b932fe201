"""Clean kernels of this interpreter, whatever kernelspecs the user has installed."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import psutil
from jupyter_client import AsyncKernelClient, AsyncKernelManager, KernelConnectionInfo, LocalProvisioner
from jupyter_client.kernelspec import KernelSpecManager

CAN_FORK = sys.platform == "linux"  # Windows has no fork, and macOS's system libraries do not survive one
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("KMLAB", "NUMBA", "OMP", "OPENBLAS", "MKL")]
LONGEST_SOCKET_FOLDER = 85  # a socket's whole path must fit in about 100 bytes


class Kernels:
    """A source of kernels that use at most `threads` cores each.

    With `fork` they come from `forkserver`; with `warm` as well, it first loads what the lab's notebooks use.
    """

    def __init__(self, threads: int = 0, fork: bool = False, warm: bool = False, env: Any = ()) -> None:
        from ..search.warm_up import warm_up  # late, as numba is slow to import

        warm_up()  # or each first run would compile, and say so on its page
        self.env = os.environ | dict(env, MPLBACKEND="module://matplotlib_inline.backend_inline")
        for name in THREAD_VARIABLES if threads else []:
            if not (self.env.get(name, "").isdecimal() and 0 < int(self.env[name]) < threads):
                self.env[name] = str(threads)
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="kmlab-"))
        self.closed = False
        self._running: set[_Provisioner] = set()
        self._lock = threading.Lock()
        command = [sys.executable, "-P", "-m", "kmlab.batch.forkserver", self.folder, "warm" if warm else ""]
        pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL, "bufsize": 0}
        # In a session of its own, because Ctrl-C is for this process to handle.
        self.server: Any = fork and CAN_FORK and Popen(command, env=self.env, start_new_session=True, **pipes)

    def close(self) -> None:
        """Kill every kernel, and start no more."""
        self.closed = True
        for provisioner in list(self._running):
            provisioner.stop()
        if self.server:
            self.server.kill()
            with self._lock:
                self.server.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def fork(self, arguments: list[str], cwd: str) -> "_Forked":
        with self._lock, suppress(BrokenPipeError, ValueError):
            self.server.stdin.write(json.dumps([arguments, cwd]).encode() + b"\n")
            return _Forked(int(self.server.stdout.readline()))
        raise OSError("the process that starts kernels has died; run again to go on")

    @contextmanager
    def manager_class(self) -> Iterator[type[AsyncKernelManager]]:
        """A manager for one kernel. Given a class, not an instance, papermill starts and stops it."""
        provisioner = _Provisioner()
        provisioner.kernels = self

        class Manager(AsyncKernelManager):
            def __init__(self, **kwargs: Any) -> None:
                # With no folders to search, the only kernelspec is the one ipykernel makes for this Python.
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **kwargs)
                self.client_factory, self.connection_file = _Client, str(Path(folder, "kernel.json"))
                if os.name == "posix" and len(os.fsencode(folder)) <= LONGEST_SOCKET_FOLDER:
                    self.transport, self.ip = "ipc", str(Path(folder, "ipc"))  # no race for ports
                provisioner.parent, provisioner.kernel_spec = self, self.kernel_spec
                self.provisioner = provisioner

        with tempfile.TemporaryDirectory(dir=self.folder, prefix="", ignore_cleanup_errors=True) as folder:
            self._running.add(provisioner)
            try:
                yield Manager
            finally:
                provisioner.stop()
                self._running.discard(provisioner)


class _Provisioner(LocalProvisioner):
    kernels: Kernels
    process: Any
    pid: Any
    pgid: Any

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        if self.kernels.server:
            self.process = self.kernels.fork(cmd[cmd.index("-f") :], kwargs["cwd"])
            self.pid = self.pgid = self.process.pid
        else:
            kwargs |= {"stdout": DEVNULL, "stderr": DEVNULL, "env": dict(self.kernels.env)}
            await super().launch_kernel(cmd, **kwargs)
        if self.kernels.closed:
            self.stop()
        return self.connection_info

    async def kill(self, restart: bool = False) -> None:
        await super().kill(restart)
        while self.process and self.process.poll() is None:
            await asyncio.sleep(0.002)  # the usual way looks only every 0.1 s

    def stop(self) -> None:
        """Kill the kernel and whatever it started."""
        with suppress(psutil.Error):
            if (process := self.process) and process.poll() is None:
                for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
                    each.kill()


class _Forked(psutil.Process):
    """A child of the fork server, with what jupyter_client expects of a `Popen`."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.is_running() and self.status() != psutil.STATUS_ZOMBIE:
                return None
        return 1

    def wait(self, timeout: float | None = None) -> int | None:
        return self.poll()  # only called once `poll` has seen the end

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)


class _Client(AsyncKernelClient):
    async def wait_for_ready(self, timeout: float | None = None) -> None:  # type: ignore[override]
        """Ask until the kernel answers. The usual way then idles for 0.2 s, in case there is more."""
        deadline = time.monotonic() + (timeout or 60)
        while time.monotonic() < deadline and await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                await self.get_shell_msg(timeout=1)
                await self.get_iopub_msg(timeout=0.2)
                return
        raise RuntimeError("the kernel did not start")
