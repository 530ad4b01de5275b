"""Run jobs side by side, with a progress bar."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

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


@dataclass(frozen=True)
class Workers:
    """Where jobs run. Threads are enough on this machine, since each job's work is in a child process."""

    count: int | None = None  # by default, one for each core
    cluster: str | None = None  # the address of a Dask scheduler
    processes: bool = False

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise ChaosError(f"--jobs must be at least 1, not {self.count}")

    def computing(self) -> Self:
        """For jobs that work in Python, and not in a tool."""
        return replace(self, processes=True)

    @contextmanager
    def _executor(self) -> Iterator[Executor]:
        count = self.count or len(os.sched_getaffinity(0))
        if self.processes:
            from .pool import process_pool

            with process_pool(count) as pool:
                yield pool
            return
        executor = ThreadPoolExecutor(count)
        try:
            yield executor
        except BaseException:
            process.cancelled.set()
            raise
        finally:
            executor.shutdown(cancel_futures=True)
            process.cancelled.clear()

    def ready(self, specs: Sequence[Spec], out: Path, *tools: str) -> Self:
        """Fail now, and not job by job, on a unit that cannot be built, an unusable folder or a missing tool."""
        for spec in specs:
            build(spec)
        prepare(out)
        for tool in tools:
            find_tool(tool)
        return self

    def each(self, work: Callable[[J], R], jobs: Sequence[J], title: str, done: Callable[[J, R], None]) -> None:
        """Call `done` in this thread for every job, as each finishes."""
        console = Console(stderr=True)
        columns = TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        bar = Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
        )
        with self._executor() as executor, bar:
            futures = {executor.submit(work, job): job for job in jobs}
            task = bar.add_task(title, total=len(jobs))
            for future in as_completed(futures):
                done(futures[future], future.result())
                bar.advance(task)

    def records(self, work: Callable[[J], Record], jobs: Sequence[J], title: str, out: Path) -> list[Record]:
        """The record of each job, in order. Each is saved as it comes."""
        finished: dict[int, Record] = {}

        def done(job: J, record: Record) -> None:
            finished[id(job)] = record
            save_results([record], out)

        self.each(work, jobs, title, done)
        return [finished[id(job)] for job in jobs]
