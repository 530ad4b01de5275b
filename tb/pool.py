"""A pool of processes for jobs that compute in Python. Each has one thread, and none outlives us."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from loky import ProcessPoolExecutor

from .process import ONE_THREAD


class _Pool(ProcessPoolExecutor):
    def submit(self, *arguments: Any) -> Future[Any]:
        """This starts processes and a thread, and a pool that is interrupted halfway through cannot be shut down."""
        with _signals_deferred():
            return super().submit(*arguments)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Handle Ctrl-C only after the block. Processes that it starts inherit the mask, and never see one."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    stopping = signal.SIGINT, signal.SIGTERM
    handlers = {number: signal.signal(number, lambda sent, _: received.append(sent)) for number in stopping}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for sent in received:
            signal.raise_signal(sent)


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """loky's, since the standard one runs the caller's script again in each process and cannot stop a job."""
    pool = _Pool(count, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD)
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
