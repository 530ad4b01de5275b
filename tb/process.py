"""Run a tool as a child that cannot hang us or outlive us."""

import contextlib
import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..golden.errors import ChaosError

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # for a job, since jobs already run side by side
_LOG_BYTES, _LEAST_FREE_BYTES = 1 << 20, 8 << 20
# The shell waits on a pipe that only we hold open. However we die, it then kills the whole process group.
_GUARD = 'exec 3<&0 </dev/null; (read _ <&3; kill -9 0) & exec "$@" 3<&-'
# How tools mark an error, from the surest sign down; and the warnings, notes and quoted source that only look like one.
_CAUSES = [
    re.compile(r"%Error|\bERROR: |: (?:fatal |syntax )?error\b|: sorry|Include file .* not found|No space"),
    re.compile(r"error|fatal|:\d+:\d+: ", re.IGNORECASE),
]
_NO_CAUSE = re.compile(
    r"^(?:%Warning|\d* *\||Running command|:? *\.\.\. |ERROR launch)"
    r"|\b(?:[Ww]arning|note):| -Wno-|error during elaboration"
)

# Set while a run is being interrupted, so that the threads that wait on children stop them.
cancelled = threading.Event()


class CompileError(ChaosError):
    """This tool does not accept the HDL."""


class Timeout(ChaosError):
    pass


def python(module: str) -> list[str]:
    """The command that runs one of our modules, without the working folder on the import path."""
    return [sys.executable, "-P", "-m", f"{__package__}.{module}"]


def run(
    command: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    heartbeat: Path | None = None,
    unwanted: Callable[[], bool] = lambda: False,
) -> tuple[int, str]:
    """The exit status, and the start and end of the output. A touch of `heartbeat` starts the time limit anew."""
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "sh", *command],
            cwd=cwd,
            env={**env, "TMPDIR": str(cwd.absolute())},  # so that what a killed tool leaves goes with its folder
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            _wait(child, seconds, heartbeat, unwanted, Path(command[0]).name)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.communicate()
        # Tools meet a full disk with errors that blame the design, or cut their files short and say nothing.
        if (disk := shutil.disk_usage(cwd)).total and disk.free < _LEAST_FREE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(cwd.parent))
        size = log.seek(0, os.SEEK_END)
        log.seek(0)
        text = log.read(_LOG_BYTES)
        log.seek(max(size - _LOG_BYTES, len(text)))
        return child.returncode, (text + log.read()).decode(errors="replace")


def _wait(
    child: subprocess.Popen[bytes], seconds: float, heartbeat: Path | None, unwanted: Callable[[], bool], name: str
) -> None:
    started = time.time()
    while child.poll() is None:
        if cancelled.wait(min(0.002 + (time.time() - started) / 50, 0.02)):
            raise KeyboardInterrupt
        if unwanted():
            raise ChaosError(f"{name} was cancelled")
        alive = heartbeat.stat().st_mtime if heartbeat and heartbeat.exists() else started
        if time.time() - max(alive, started) > seconds:
            raise Timeout(f"{name} did not finish within {seconds:g} s")


def first_error(log: str) -> str:
    """Return the line of a tool's output that most likely names the cause."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    telling = [line for line in lines if not _NO_CAUSE.search(line)]
    errors = [line for pattern in _CAUSES for line in telling if pattern.search(line)]
    return (errors or telling[-1:] or lines[-1:] or ["it printed nothing"])[0][:400]
