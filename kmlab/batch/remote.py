"""Jobs on a Dask cluster whose workers have kmlab installed and share no disk."""

import logging
import pickle
import threading
import time
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .job import Job, Outcome, Workshop
from .lab import Layout
from .stamps import software

PATIENCE = 30  # seconds to wait for a first worker, or for a new one once all have gone


class Cluster:
    def __init__(self, address: str, layout: Layout, code: str, runs: int) -> None:
        try:
            import distributed
        except ImportError:
            raise ValueError("--scheduler needs Dask: pip install distributed") from None
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # what matters is raised
        warnings.filterwarnings("ignore", "Sending large graph")
        distributed.comm.get_address_host_port(address)  # a client with a malformed one hangs as it closes
        try:
            self.client = distributed.Client(address, timeout=10, set_as_default=False)
        except OSError:
            raise OSError(f"no Dask scheduler answers at {address}") from None
        self.code, self.close = code, self.client.close
        self._require_worker()
        self.slots = 2 * sum(self.client.nthreads().values())  # some queue, for workers that join
        self.warm = runs > 2 * self.slots
        # A task, unlike scattered data, comes back after a worker's death. Pickled, Dask does not search it.
        self.layout = self.client.submit(pickle.loads, pickle.dumps(layout), pure=False)

    def perform(self, job: Job) -> Outcome:
        future = self.client.submit(
            _perform, job, self.layout, self.client.id, self.code, self.warm, pure=False
        )
        while future.status != "error":
            try:
                return future.result(timeout=5)
            except CancelledError:
                raise OSError("lost the connection to the Dask scheduler") from None
            except TimeoutError:
                if self.client.status == "running":
                    self._require_worker()
        return future.result()

    def _require_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise OSError(f"the Dask cluster has had no workers for {PATIENCE} s") from None


# The rest runs on the workers. Each batch, known by its client's id, has its own workshop there.
_workshops: dict[str, Workshop] = {}
_lock = threading.Lock()


def _perform(job: Job, layout: Layout, batch: str, code: str, warm: bool) -> Outcome:
    from distributed import get_client

    here = software()
    if here["code"] != code:
        return Outcome("the worker has other kmlab code than this machine: install the same on both")
    with _lock:
        if (workshop := _workshops.get(batch)) is None:
            workshop = _workshops[batch] = Workshop(layout, threads=1, warm=warm)  # a Dask thread is one core
            threading.Thread(target=_close_after, args=(batch, get_client()), daemon=True).start()
    return replace(workshop.perform(job), worker=here["versions"])


def _close_after(batch: str, client: Any) -> None:
    """Dask cannot stop a running task, so watch for the batch to leave, however it ends."""
    with suppress(Exception):  # the scheduler has gone
        while client.run_on_scheduler(lambda dask_scheduler: batch in dask_scheduler.clients):
            time.sleep(1)
    _workshops.pop(batch).close()
