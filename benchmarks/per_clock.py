"""The usual cocotb bench, at its best: numpy expectations, the C clock, one await a clock, no idle writes."""

import time
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge

from chaosrtl.golden import Probe
from chaosrtl.tb import build, resolve
from chaosrtl.tb.packing import from_words, pack
from chaosrtl.tb.values import random_beats


@cocotb.test()
async def throughput(dut):
    unit, rows = build(resolve([cocotb.plusargs["unit"]])[0]), int(cocotb.plusargs["rows"])
    rng, channel = np.random.default_rng(0), unit.inputs[0]

    def prepare(count):
        beats = random_beats(channel, rng, count)
        expected = unit.model(None, beats, Probe())[1]["m_data"] % (1 << unit.output.ports[0].bits)
        columns = [(dut[p.name], [from_words(row) for row in pack([p], beats)]) for p in channel.ports]
        return columns, expected.tolist()

    prepare(1)  # loads the kernels
    clk, s_valid, s_ready, m_valid, m_ready, m_data = (
        dut.clk,
        dut.s_valid,
        dut.s_ready,
        dut.m_valid,
        dut.m_ready,
        dut.m_data,
    )
    Clock(clk, 10, "ns", impl="gpi").start(start_high=False)
    dut.rst.value, s_valid.value, m_ready.value = 1, 0, 0
    edge = RisingEdge(clk)
    await edge
    await edge
    dut.rst.value = 0

    started = time.perf_counter()
    columns, expected = prepare(rows)
    luck = iter((rng.random((4 * rows, 2)) > 0.2).tolist())
    sent, got, offering, was_valid, was_ready = 0, 0, False, False, False
    while got < rows:
        send, ready = next(luck)
        if not offering:
            offering = send and sent < rows
            if offering != was_valid:
                s_valid.value = was_valid = offering
            if offering:
                for handle, values in columns:
                    handle.value = values[sent]
        if ready != was_ready:
            m_ready.value = was_ready = ready
        await edge
        if offering and s_ready.value:
            sent, offering = sent + 1, False
        if ready and m_valid.value:
            assert m_data.value.to_unsigned() == expected[got]
            got += 1
    Path("rate").write_text(str(rows / (time.perf_counter() - started)))
