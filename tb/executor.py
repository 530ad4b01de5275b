"""Run jobs side by side, here or on a cluster, with a progress bar."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..golden.errors import ChaosError
from ..reports.records import Record
from ..reports.store import prepare, save_results
from . import process
from .job import Spec
from .targets import build
from .toolchain import find_tool

J = TypeVar("J")
R = TypeVar("R")
_LOG_SECONDS = 30  # between lines of progress, where there is no terminal for the bar
_MOST_IN_FLIGHT = 512  # on a cluster


@dataclass(frozen=True)
class Workers:
    """Where jobs run: on this machine's cores, or on the Dask scheduler at the address `cluster`."""

    count: int | None = None  # at once; by default one for each core, or as many as the cluster takes
    cluster: str | None = None
    processes: bool = False  # threads are enough for jobs whose work is in a child process

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise ChaosError(f"--jobs must be at least 1, not {self.count}")

    def computing(self) -> Self:
        """For jobs that work in Python, and not in a tool."""
        return replace(self, processes=True)

    def ready(self, specs: Sequence[Spec], out: Path, *tools: str) -> Self:
        """Fail now, and not job by job, on a unit that cannot be built, an unusable folder or a missing tool."""
        for spec in specs:
            build(spec)
        prepare(out)
        for tool in () if self.cluster else tools:
            find_tool(tool)
        return self

    def each(self, work: Callable[[J], R], jobs: Sequence[J], title: str, done: Callable[[J, R], None]) -> None:
        """Call `done` in this thread for every job, once, as each finishes."""
        if not jobs:
            return
        console = Console(stderr=True)
        columns = TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        bar = Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
        )
        with ExitStack() as stack:
            executor, call = self._start(work, stack)
            task = stack.enter_context(bar).add_task(title, total=len(jobs))
            futures = {executor.submit(call, job): job for job in jobs}
            logged = time.monotonic()
            for future in as_completed(futures):
                done(futures.pop(future), future.result())
                bar.advance(task)
                if futures and bar.disable and time.monotonic() - logged > _LOG_SECONDS:
                    print(f"{title}: {len(jobs) - len(futures)} of {len(jobs)} done", file=sys.stderr)
                    logged = time.monotonic()

    def records(
        self,
        work: Callable[[J], Any],
        jobs: Sequence[J],
        title: str,
        out: Path,
        keep: Callable[[J, Any], Record] = lambda _, record: record,
    ) -> list[Record]:
        """The record of each job, in order, each saved as it comes. `keep` makes it from what the job returned."""
        finished: dict[int, Record] = {}

        def done(job: J, result: Any) -> None:
            finished[id(job)] = keep(job, result)
            save_results([finished[id(job)]], out)

        self.each(work, jobs, title, done)
        return [finished[id(job)] for job in jobs]

    def _start(self, work: Callable[[J], R], stack: ExitStack) -> tuple[Executor, Callable[[J], R]]:
        if self.cluster:
            from .cluster import connection, run_there

            client = stack.enter_context(connection(self.cluster))
            if not client.nthreads():
                print(f"Waiting for workers to join {self.cluster}", file=sys.stderr)
            return stack.enter_context(_threads(self.count or _MOST_IN_FLIGHT)), partial(run_there, client, work)
        pool = _threads
        if self.processes:
            from .pool import process_pool as pool
        return stack.enter_context(pool(self.count or len(os.sched_getaffinity(0)))), work


@contextmanager
def _threads(count: int) -> Iterator[Executor]:
    executor = ThreadPoolExecutor(count)
    try:
        yield executor
    except BaseException:
        process.cancelled.set()
        raise
    finally:
        executor.shutdown(cancel_futures=True)
        process.cancelled.clear()
