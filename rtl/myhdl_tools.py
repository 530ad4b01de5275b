"""MyHDL for our generators and for users' blocks: conversion that is right, and signals."""

import re
import tempfile
import warnings
from pathlib import Path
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


def convert(instance: Any, name: str, initial_values: bool = False) -> str:
    """A block instance as the Verilog module `name`. The same block always gives the same text."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(_toVerilog, "_intRepr", _signed_repr):
        with warnings.catch_warnings(action="ignore"):
            instance.convert(
                path=folder, name=name, testbench=False, no_myhdl_header=True, initial_values=initial_values
            )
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
