"""Checked vectors a second. Builds and start-up are left out on both sides, and 20% of clocks stall on each side."""

import ctypes
import json
from pathlib import Path

import numpy as np
from timing import rates

from chaosrtl.golden import Probe
from chaosrtl.rtl.parameters import literal
from chaosrtl.tb import build, resolve, startup, verilate  # noqa: F401
from chaosrtl.tb.bulk import BulkDriver
from chaosrtl.tb.cocotb_launch import ARGUMENTS_FILE
from chaosrtl.tb.packing import pack, unpack
from chaosrtl.tb.process import python, run
from chaosrtl.tb.scenario import Scenario, Step, chunk_rows
from chaosrtl.tb.scoreboard import first_fault
from chaosrtl.tb.stimulus.stalls import LIGHT
from chaosrtl.tb.toolchain import find_tool
from chaosrtl.tb.values import random_beats


def bulk_driver(unit):
    unit.design.lay_out(Path.cwd())
    return BulkDriver(unit, verilate.library(unit.design, find_tool("verilator")).folder)


def checked(unit, rows):
    """Our side: stimulus, model, packing, simulation and every check."""
    driver, size, rng = bulk_driver(unit), chunk_rows(unit), np.random.default_rng(0)

    def work():
        for _ in range(rows // size):
            step = Step(random_beats(unit.inputs[0], rng, size), LIGHT.pattern(rng))
            assert first_fault(driver, Scenario((step,))) is None

    return rows // size * size, work


def cocotb_run(unit, folder, **arguments):
    """The per-clock bench on Verilator, built by cocotb-test."""
    arguments |= {
        "simulator": "verilator",
        "module": "per_clock",
        "python_search": [str(Path(__file__).parent)],
        "toplevel": unit.design.top,
        "verilog_sources": [str(path) for path in unit.design.lay_out(folder)],
        "parameters": {name: literal(value) for name, value in unit.design.parameters.items()},
        "timescale": "1ns/1ps",
        "sim_build": str(folder),
    }
    (folder / ARGUMENTS_FILE).write_text(json.dumps(arguments))
    env = find_tool("verilator").env | {"COCOTB_TRUST_INERTIAL_WRITES": "1"}
    status, log = run(python("cocotb_launch"), folder, env, 900)
    assert status == 0, log


def against_cocotb(name, rows, their_rows):
    """The best of three turns. Their bench times itself, since it runs inside the simulator."""
    unit, folder = build(resolve([name])[0]), Path("cocotb").absolute()
    folder.mkdir()
    fastest = {"compile_args": ["-O3", "--x-assign", "fast"], "make_args": ["-j2", "OPT_FAST=-O3", "OPT_GLOBAL=-O2"]}
    ours, turns = checked(unit, rows), []
    for _ in range(3):
        cocotb_run(unit, folder, plus_args=[f"+unit={name}", f"+rows={their_rows}"], **fastest)
        turns.append((rates(ours, rounds=2)[0], float((folder / "rate").read_text())))
    return np.max(turns, axis=0).tolist()


def against_bare():
    """The same stimulus, stalls, model, packing and comparison around a C++ loop, built with the fastest options."""
    unit, rng = build(resolve(["tanh"])[0]), np.random.default_rng(0)
    (rows, ours), channel, size = checked(unit, 4_000_000), unit.inputs[0], chunk_rows(unit)
    command = ["verilator", "--cc", "--exe", "--build", "-j", "2", "-O3", "--x-assign", "fast", "--x-initial", "fast"]
    command += ["--prefix", "Vtop", "--top-module", unit.design.top, "-o", "bare.so", "-CFLAGS", "-fPIC"]
    command += ["-LDFLAGS", "-shared -static-libstdc++ -Wl,-Bsymbolic", "-MAKEFLAGS", "OPT_FAST=-O3 OPT_GLOBAL=-O2"]
    command += ["-CFLAGS", "-fno-semantic-interposition -DVL_TIME_CONTEXT"]
    command += [f"-G{name}={literal(value)}" for name, value in unit.design.parameters.items()]
    command += map(str, (*unit.design.sources, Path(__file__).with_name("bare.cpp")))
    status, log = run(command, Path.cwd(), find_tool("verilator").env, 900)
    assert status == 0, log
    loop = ctypes.CDLL(str(Path("obj_dir/bare.so").absolute())).run

    def theirs():
        for _ in range(rows // size):
            beats, stalls = random_beats(channel, rng, size), LIGHT.pattern(rng)
            words, out = pack(channel.ports, beats), np.empty((size, 1), np.uint64)
            loop(words.ctypes, out.ctypes, ctypes.c_int64(size), stalls.ctypes, ctypes.c_int64(len(stalls)))
            assert np.array_equal(
                unpack(unit.output.ports, out)["m_data"], unit.model(None, beats, Probe())[1]["m_data"]
            )

    return rates((rows, ours), (rows, theirs))


ROWS = {
    "tanh_vs_cocotb": lambda: against_cocotb("tanh", 4_000_000, 200_000),
    "dot_vs_cocotb": lambda: against_cocotb("dot", 400_000, 50_000),
    "tanh_vs_bare": against_bare,
}
