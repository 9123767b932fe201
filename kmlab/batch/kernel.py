"""Clean kernels of this interpreter, whatever kernelspecs the user has installed."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client import AsyncKernelManager, KernelConnectionInfo, LocalProvisioner
from jupyter_client.kernelspec import KernelSpecManager

CAN_FORK = sys.platform == "linux"  # Windows has no fork, and macOS's system libraries do not survive one
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("KMLAB", "NUMBA", "OMP", "OPENBLAS", "MKL")]
LONGEST_SOCKET_FOLDER = 85  # a socket's whole path must fit in about 100 bytes


class Kernels:
    """A source of kernels that use `threads` cores each. Leaving its `with` block kills them all."""

    def __init__(self, threads: int | None = None, fork: bool = False) -> None:
        self.env = {**os.environ, "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        if threads:
            self.env |= dict.fromkeys(THREAD_VARIABLES, str(threads))
        self.fork = fork and CAN_FORK
        self.closed = False
        self._running: set[LocalProvisioner] = set()
        self._lock = threading.Lock()
        self._server = self._start_server() if self.fork else None

    def __enter__(self) -> "Kernels":
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        for provisioner in list(self._running):
            provisioner.stop()
        if self._server:
            self._server.kill()
            with self._lock:
                self._server.communicate()

    @contextmanager
    def manager_class(self) -> Iterator[type[AsyncKernelManager]]:
        """A manager for one kernel. Given a class, not an instance, papermill starts and stops it."""
        provisioner = _Provisioner()
        provisioner.kernels = self
        folder = tempfile.TemporaryDirectory(prefix="kmlab-", ignore_cleanup_errors=True)

        class Manager(AsyncKernelManager):
            def __init__(self, **kwargs: Any) -> None:
                # With no folders to search, the only kernelspec is the one ipykernel makes for this Python.
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **kwargs)
                self.connection_file = str(Path(folder.name, "kernel.json"))
                if os.name == "posix" and len(os.fsencode(folder.name)) <= LONGEST_SOCKET_FOLDER:
                    self.transport, self.ip = "ipc", str(Path(folder.name, "ipc"))  # no race for ports
                provisioner.parent, provisioner.kernel_spec = self, self.kernel_spec
                self.provisioner = provisioner

        self._running.add(provisioner)
        with folder:
            try:
                yield Manager
            finally:
                provisioner.stop()
                self._running.discard(provisioner)

    def forked(self, arguments: list[str], cwd: str) -> "_Forked":
        with self._lock:
            if self._server and self._server.poll() is not None and not self.closed:
                self._server = self._start_server()
            assert self._server and self._server.stdin and self._server.stdout
            os.write(
                self._server.stdin.fileno(), json.dumps({"arguments": arguments, "cwd": cwd}).encode() + b"\n"
            )
            if not (pid := self._server.stdout.readline()):
                raise RuntimeError("the kernel could not be started")
        return _Forked(int(pid))

    def _start_server(self) -> subprocess.Popen:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "kmlab.batch.forkserver"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self.env,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )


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


class _Provisioner(LocalProvisioner):
    kernels: Kernels
    process: Any
    pid: Any
    pgid: Any

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        if self.kernels.closed:
            raise RuntimeError("the batch was stopped")
        if not self.kernels.fork:
            quiet = {
                "stdout": subprocess.DEVNULL,
                "stderr": subprocess.DEVNULL,
                "env": dict(self.kernels.env),
            }
            return await super().launch_kernel(cmd, **kwargs | quiet)
        self.process = self.kernels.forked(cmd[cmd.index("-f") :], kwargs["cwd"])
        self.pid = self.pgid = self.process.pid
        return self.connection_info

    def stop(self) -> None:
        if process := self.process:
            with suppress(psutil.Error):
                process.kill()
