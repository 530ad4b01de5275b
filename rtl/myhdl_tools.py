"""MyHDL for our generators and for users' blocks: conversion that is right, and signals."""

import inspect
import re
import tempfile
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from myhdl import Signal, intbv
from myhdl.conversion import _toVerilog

_LINT = """\
// MyHDL leaves the extension and truncation of operands to Verilog's rules, declares constants that it has folded
// away, and writes tables as case statements.
// verilator lint_off WIDTH
// verilator lint_off UNUSED
// verilator lint_off BLKSEQ
"""
_unsigned_repr = _toVerilog._intRepr


def _signed_repr(value: Any, radix: str = "") -> str:
    """MyHDL writes a constant of 2**30 or more as an unsigned literal, which makes its whole expression unsigned."""
    return str(_unsigned_repr(value, radix)).replace("'h", "'sh")


def _quick_stack() -> list[tuple[Any, ...]]:
    """MyHDL calls inspect.stack for every block. Finding source lines that it never reads took 90% of a conversion."""
    frames = traceback.walk_stack(inspect.currentframe().f_back)  # type: ignore[union-attr]
    return [(frame, frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames]


def convert(make: Callable[[], Any], name: str, initial_values: bool = False) -> str:
    """The block instance that `make` returns, as the Verilog module `name`."""
    quick = SimpleNamespace(**vars(inspect) | {"stack": _quick_stack})
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(_toVerilog, "_intRepr", _signed_repr),
        mock.patch("myhdl._block.inspect", quick),
        mock.patch("myhdl._instance.inspect", quick),
        warnings.catch_warnings(action="ignore"),
    ):
        make().convert(path=folder, name=name, testbench=False, no_myhdl_header=True, initial_values=initial_values)
        text = re.sub(r"`timescale.*\n", "", (Path(folder) / f"{name}.v").read_text())
    # MyHDL writes Verilog-2001, where a signal may be called `bit` or `new`.
    begin, end = (f"`ifndef SYNTHESIS\n{line}\n`endif\n" for line in ('`begin_keywords "1364-2005"', "`end_keywords"))
    return _LINT + begin + re.sub(r"\n{3,}", "\n\n", text) + end


def bit() -> Any:
    return Signal(False)


def vector(bits: int) -> Any:
    return Signal(intbv(0)[bits:])


def signed(bits: int) -> Any:
    return Signal(intbv(0, min=-(1 << (bits - 1)), max=1 << (bits - 1)))
