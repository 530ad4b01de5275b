"""A pool of processes for jobs that compute in Python. Each has one thread, and none outlives us."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from loky import ProcessPoolExecutor

from .process import ONE_THREAD


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """loky's, since the standard one runs the caller's script again in each process and cannot stop a job."""
    pool = ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too, and stops us
    threading.Thread(target=watch, daemon=True).start()
