"""What a simulator prints while the bench runs, which is the only place where a failed assertion shows."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

CONSOLE_FILE = "console.log"
_KEPT_BYTES = 1 << 20
_ASSERTION = re.compile(
    r"^(?:ERROR|FATAL): .*"  # Icarus
    r"|^\[\d+\] %(?:Error|Fatal)\b.*"  # Verilator
    r"|^.*\((?:assertion|report) (?:error|failure)\).*"  # GHDL
    r"|^.*:error: (?:bound check|index|overflow|value out of range|direction check).*",  # VHDL's own checks
    re.MULTILINE,
)


def failed_assertions(log: str) -> list[str]:
    """Return the lines that report one, without the folder of the source file."""
    return [re.sub(r"/(?:[^/:\n]+/)+(?=[^/:\n]+:\d)", "", line).strip()[:400] for line in _ASSERTION.findall(log)]


class Console:
    """Reads back the file that this process prints to."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.position = descriptor, 0
        self.flush = ctypes.CDLL(None).fflush

    def failed_assertions(self) -> list[str]:
        """Return those since the last call."""
        self.flush(None)
        size = os.fstat(self.descriptor).st_size
        if size == self.position:
            return []
        text = os.pread(self.descriptor, size - self.position, self.position).decode(errors="replace")
        self.position = min(size, _KEPT_BYTES)
        os.ftruncate(self.descriptor, self.position)  # a design that prints on every clock would fill the disk
        return failed_assertions(text)

    def failed_assertion(self) -> str:
        return next(iter(self.failed_assertions()), "")


@contextmanager
def captured() -> Iterator[Console]:
    """Send this process's standard output, which the simulator shares, to the console file."""
    console = Console(os.open(CONSOLE_FILE, os.O_RDWR | os.O_CREAT | os.O_APPEND))
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(console.descriptor, 1)
    try:
        yield console
    finally:
        console.flush(None)
        os.dup2(original, 1)
