"""The peer: a plain random cocotb bench, on Icarus or GHDL. `python plain_bench.py FOLDER [--seed N]`.

After one reset it sends 10,000 uniform random transactions, with gaps and back-pressure on 20% of clocks each.
A wrong, missing or extra output fails, and so does an X. chaosrtl supplies only the ports and the model.
The verdict goes to `plain.json` in the folder; if that is missing, the bench could not run.
"""

import argparse
import json
import os
import random
import tomllib
from collections import deque
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_runner

from chaosrtl.golden import Probe
from chaosrtl.tb import build, resolve
from chaosrtl.tb.toolchain import find_tool

TRANSACTIONS = 10_000
STALL_CHANCE = 0.2
RESET_CLOCKS = 4
TIMEOUT_CLOCKS = 1000
DRAIN_CLOCKS = 100  # after the last output, in which no other may come
VERDICT_FILE = "plain.json"


class Failure(Exception):
    """The design did wrong. Any other exception is the bench's own, and gives no verdict."""


def load_unit(folder):
    return build(resolve([str(folder)])[0])


def handshake_of(folder):
    (table,) = tomllib.loads((folder / "chaosrtl.toml").read_text())["unit"].values()
    return table["handshake"]


def random_inputs(ports, handshake, rng):
    """Return a column of uniform values for each port, in whole frames whose lengths are uniform too."""
    group = handshake.get("ratio", [1, 1])[0]
    count = TRANSACTIONS + -TRANSACTIONS % group
    flags = {}
    if "in_last" in handshake:
        last = []
        while len(last) < TRANSACTIONS:
            length = rng.randint(*handshake["frame"])
            last += [0] * (length - 1) + [1]
        flags[handshake["in_last"]] = last
        count = len(last)
    columns = {port.name: [rng.randint(*port.range) for _ in range(count)] for port in ports} | flags
    return {name: np.array(column) for name, column in columns.items()}


def bit_patterns(ports, columns):
    """Return a queue of transactions, each the unsigned value of every port by name."""
    names = [port.name for port in ports]
    patterns = [[int(value) % 2**port.bits for value in columns[port.name]] for port in ports]
    return deque(dict(zip(names, row, strict=True)) for row in zip(*patterns, strict=True))


class Bench:
    """A driver and a scoreboard, with a coroutine for each style of handshake."""

    def __init__(self, dut, folder, seed):
        self.dut = dut
        self.unit = load_unit(folder)
        self.handshake = handshake_of(folder)
        self.rng = random.Random(seed)
        self.source = self.unit.inputs[0]
        self.sink = self.unit.output
        self.clock = dut[self.unit.clock]
        inputs = random_inputs(self.source.ports, self.handshake, self.rng)
        self.unsent = bit_patterns(self.source.ports, inputs)
        self.expected = bit_patterns(self.sink.ports, self.unit.model(None, inputs, Probe())[1])
        self.checked = 0

    def stalls(self):
        return self.rng.random() < STALL_CHANCE

    def drive(self, pin, active):
        if pin:
            self.dut[pin.name].value = int(active != pin.active_low)

    def read(self, name):
        value = self.dut[name].value
        if not value.is_resolvable:
            raise Failure(f"{name} is {value} at output {self.checked}")
        return int(value)

    def is_active(self, pin):
        """Read a handshake pin. One that the design lacks is always active."""
        return pin is None or bool(self.read(pin.name)) != pin.active_low

    def offer_next(self):
        for name, value in self.unsent.popleft().items():
            self.dut[name].value = value

    def check_output(self):
        if not self.expected:
            raise Failure("an output came after the last one")
        for name, expected in self.expected.popleft().items():
            got = self.read(name)
            if got != expected:
                raise Failure(f"{name} of output {self.checked}: expected {expected:#x}, got {got:#x}")
        self.checked += 1

    async def reset(self):
        for port in self.source.ports:
            self.dut[port.name].value = 0
        self.drive(self.source.valid, False)
        self.drive(self.sink.ready, False)
        self.drive(self.unit.reset, True)
        Clock(self.clock, 10, "ns").start(start_high=False)
        await ClockCycles(self.clock, RESET_CLOCKS)
        self.drive(self.unit.reset, False)

    async def stream(self):
        """Exchange transactions over valid and, where the design has it, ready."""
        offering = False
        quiet_clocks = 0
        while self.expected or quiet_clocks < DRAIN_CLOCKS:
            if not offering and self.unsent and not self.stalls():
                self.offer_next()
                offering = True
            ready = self.sink.ready is None or not self.stalls()
            self.drive(self.source.valid, offering)
            self.drive(self.sink.ready, ready)
            await RisingEdge(self.clock)
            quiet_clocks += 1
            if self.is_active(self.source.ready) and offering:
                offering = False
                quiet_clocks = 0
            if self.is_active(self.sink.valid) and ready:
                self.check_output()
                quiet_clocks = 0
            if quiet_clocks > TIMEOUT_CLOCKS:
                raise Failure(f"timed out waiting for output {self.checked}")

    async def start_done(self):
        """Pulse start and wait for a pulse of done, one transaction at a time."""
        while self.unsent:
            self.offer_next()
            self.drive(self.source.valid, True)
            await self.clock_without_done()
            self.drive(self.source.valid, False)
            await self.wait_for_done()
            self.check_output()
            await self.clock_without_done()
            while self.stalls():
                await self.clock_without_done()
        for _ in range(DRAIN_CLOCKS):
            await self.clock_without_done()

    async def wait_for_done(self):
        for _ in range(TIMEOUT_CLOCKS):
            await RisingEdge(self.clock)
            if self.is_active(self.sink.valid):
                return
        raise Failure(f"timed out waiting for output {self.checked}")

    async def clock_without_done(self):
        await RisingEdge(self.clock)
        if self.is_active(self.sink.valid):
            raise Failure(f"done came without a start, before output {self.checked}")

    async def pipeline(self):
        """Send a transaction on every clock, and check each a fixed number of clocks later."""
        latency = self.handshake["latency"]
        for cycle in range(len(self.unsent) + latency):
            if self.unsent:
                self.offer_next()
            await RisingEdge(self.clock)
            if cycle >= latency:
                self.check_output()


@cocotb.test()
async def random_traffic(dut):
    folder = Path(os.environ["PLAIN_FOLDER"])
    bench = Bench(dut, folder, int(os.environ["PLAIN_SEED"]))
    styles = {"stream": bench.stream, "valid": bench.stream, "start_done": bench.start_done, "latency": bench.pipeline}
    await bench.reset()
    try:
        await styles[bench.handshake["kind"]]()
    except Failure as failure:
        verdict = {"status": "failed", "message": str(failure)}
    else:
        verdict = {"status": "passed", "message": ""}
    (folder / VERDICT_FILE).write_text(json.dumps(verdict))


def simulate(folder, seed):
    """Compile the project in `folder` and run the bench on it."""
    (folder / VERDICT_FILE).unlink(missing_ok=True)
    design = load_unit(folder).design
    simulator = "ghdl" if design.is_vhdl else "icarus"
    flags = ["--std=08"] if design.is_vhdl else []
    os.environ["PATH"] = find_tool(simulator).env["PATH"]
    runner = get_runner(simulator)
    runner.build(
        sources=design.sources,
        hdl_toplevel=design.top,
        build_args=flags,
        build_dir=folder / "plain-build",
        timescale=None if design.is_vhdl else ("1ns", "1ps"),
        always=True,
    )
    runner.test(
        test_module=Path(__file__).stem,
        hdl_toplevel=design.top,
        test_args=flags,
        extra_env={"PLAIN_FOLDER": str(folder), "PLAIN_SEED": str(seed)},
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    simulate(arguments.folder.resolve(), arguments.seed)
