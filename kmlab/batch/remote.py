"""Jobs on a Dask cluster whose workers have kmlab installed and share no disk."""

import logging
import threading
import uuid
import warnings
from contextlib import suppress
from dataclasses import replace

from .job import Job, Outcome
from .kernel import Kernels
from .run import software

PATIENCE = 30  # seconds to wait for a first worker, or for a new one once all have gone


class Cluster:
    def __init__(self, address: str, code: str, jobs: int | None) -> None:
        try:
            import distributed
        except ImportError:
            raise ValueError('--scheduler needs Dask: pip install "distributed"') from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters is raised
        warnings.filterwarnings("ignore", "Sending large graph")
        self.code, self.batch = code, uuid.uuid4().hex
        try:
            self.client = distributed.Client(address, timeout=10, set_as_default=False)
        except OSError:
            raise OSError(f"no Dask scheduler answers at {address}") from None
        self._require_worker()
        self.slots = jobs or 2 * sum(
            self.client.nthreads().values()
        )  # some wait there, for workers that join

    def close(self) -> None:
        with self.client, suppress(Exception):  # the cluster may be what failed
            self.client.run(_release, self.batch, on_error="ignore")

    def perform(self, job: Job) -> Outcome:
        future = self.client.submit(_perform, job, self.batch, self.code, pure=False)
        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._require_worker()

    def _require_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise OSError(f"the Dask cluster has had no workers for {PATIENCE} s") from None


# The rest runs on the workers.
_kernels: dict[str, Kernels] = {}
_lock = threading.Lock()


def _perform(job: Job, batch: str, code: str) -> Outcome:
    here = software()
    if here["code"] != code:
        return Outcome("the worker has other kmlab code than this machine: install the same on both")
    with _lock:
        if batch not in _kernels:
            _kernels[batch] = Kernels(threads=1, fork=True, warm=True)  # a Dask thread stands for one core
    return replace(job.perform(_kernels[batch]), worker=here["versions"])


def _release(batch: str) -> None:
    if batch in _kernels:
        _kernels[batch].close()  # and keep it, so that a job still queued starts no other
