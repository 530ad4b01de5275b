"""Verilator builds of `tanh` a second: ours after a one-line edit, against cocotb-test's from nothing."""

import uuid
from pathlib import Path

from simulation import cocotb_run
from timing import rates

from chaosrtl.tb import build, resolve, verilate
from chaosrtl.tb.toolchain import find_tool


def against_cold():
    """Theirs has both cores and default options. An edit that no cache has seen makes ours a real build each time."""
    source, folder = build(resolve(["tanh"])[0]).design.sources[-1], Path("edited")
    folder.mkdir()

    def ours():
        edit = f'if (rst && &s_data) $display("{uuid.uuid4()}");\n      m_data <= rounded;'
        text = source.read_text().replace("m_data <= rounded;", edit)
        assert edit in text
        (folder / source.name).write_text(text)
        verilate.library(build(resolve(["tanh"], rtl=folder)[0]).design, find_tool("verilator"))

    def theirs():
        (work := Path(uuid.uuid4().hex).absolute()).mkdir()
        cocotb_run(build(resolve(["tanh"])[0]), work, compile_only=True, make_args=["-j2"])
        assert (work / "crtl_tanh").is_file()

    return rates((1, ours), (1, theirs), rounds=2)


ROWS = {"rebuild_vs_cold": against_cold}
