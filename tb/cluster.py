"""Jobs on a Dask cluster. Each travels as a parcel, and runs on its worker in a process of its own."""

import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..golden.errors import ChaosError
from . import process
from .parcel import PARCEL_FILE, REPLY_FILE, Parcel
from .targets import Unbuildable

try:
    import distributed
except ImportError:
    raise ChaosError(
        "--cluster needs Dask; install it with `pip install distributed`, or our extra `.[cluster]`"
    ) from None

_CONNECT_SECONDS = 5


@contextmanager
def connection(address: str) -> Iterator[Any]:
    """Closing it cancels our jobs, which stops their processes on the workers."""
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report its failures, in one line
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ChaosError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client


def run_there(client: Any, work: Callable[[Any], Any], job: Any) -> Any:
    """What `work(job)` returns. If the worker dies, Dask gives the job to another."""
    try:
        parcel = Parcel.of(work, job)
    except Unbuildable:
        return work(job)  # which ends at once, and says why in its record
    future, finished = client.submit(_serve, parcel.sealed(), pure=False), threading.Event()
    future.add_done_callback(lambda _: finished.set())
    while not finished.wait(0.2) and client.status == "running":
        if process.cancelled.is_set():
            raise KeyboardInterrupt
    try:
        if client.status != "running":
            raise CancelledError
        return parcel.answer(future.result())
    except CancelledError:
        raise ChaosError("the connection to the Dask scheduler was lost; the finished results are saved") from None
    except distributed.KilledWorker:
        raise ChaosError("several workers died on one job, perhaps for lack of memory; see their logs") from None
    except ChaosError:
        raise
    except Exception as error:  # whatever Dask, or a worker without chaosrtl, raised
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
        raise ChaosError(f"the cluster could not run a job ({cause}); is chaosrtl installed on all of it?") from None


def _serve(sealed: bytes) -> bytes:
    """On a worker."""
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def unwanted() -> bool:
        return task.state == "cancelled" or worker.status in (distributed.Status.closing, distributed.Status.closed)

    with tempfile.TemporaryDirectory(prefix="chaosrtl-", dir=worker.local_directory) as name:
        (Path(name) / PARCEL_FILE).write_bytes(sealed)
        env = os.environ | process.ONE_THREAD
        _, log = process.run(process.python("parcel"), Path(name), env, float("inf"), unwanted=unwanted)
        if not (Path(name) / REPLY_FILE).exists():
            raise ChaosError(f"a job crashed on the worker {worker.name}: {process.first_error(log)}")
        return (Path(name) / REPLY_FILE).read_bytes()
