"""The sparse and generated cores: schedules, loading, odd shapes, and budgets."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from myhdl import always_comb, block

from chaosrtl.golden import ChaosError, Config, Esn, EsnSettings, Mlp, Model, Probe, load_task, train_esn
from chaosrtl.rtl.myhdl_tools import convert, signed
from chaosrtl.rtl.row_packing import pack_rows
from chaosrtl.tb import build, built_core, export, fastest, regress, resolve, verilate
from chaosrtl.tb.bulk import BulkDriver
from chaosrtl.tb.process import run
from chaosrtl.tb.scenario import Scenario, Step
from chaosrtl.tb.scoreboard import play
from chaosrtl.tb.targets import built_in, setup_of
from chaosrtl.tb.toolchain import find_tool
from chaosrtl.tb.unit import select

TASK = load_task("mackey_glass")


def unit_of(name, **parameters):
    return build(resolve([name], Config(parameters=parameters))[0])


@settings(max_examples=25)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=25), st.integers(1, 4), st.integers(1, 5))
def test_a_packing_breaks_no_rule(lengths, lanes, group):
    slots = -(-len(lengths) // lanes)
    packing = pack_rows(np.array(lengths), lanes, group, slots)
    rows = list(zip(packing.lane, packing.mac, packing.end, lengths, strict=True))
    busy = [(lane, mac, at) for lane, mac, end, length in rows for at in range(end - length + 1, end + 1)]
    assert len(set(busy)) == sum(lengths)
    assert all(mac < group and at >= 0 for _, mac, at in busy)
    assert len({(lane, end) for lane, _, end, _ in rows}) == len(lengths)
    assert packing.slot.max() < slots


def test_cycles_on_ten_reservoirs():
    """These are the promised latencies, which every regression checks against the RTL."""
    for seed in range(10):
        spec = resolve(["esn"], Config(parameters={"reservoir": seed}))[0]
        assert unit_of("esn_small", reservoir=seed).latency <= 95
        assert built_in("esn_fast").sized(setup_of(spec), 104).cycles <= 45


@st.composite
def networks(draw):
    size, rng = draw(st.integers(1, 12)), np.random.default_rng(draw(st.integers(0, 99)))
    w_res = rng.uniform(-0.5, 0.5, (size, size)) * (rng.random((size, size)) < draw(st.floats(0, 1)))
    w_res[0], w_res[-1] = 0, 0.3  # an empty row and a full one
    return Esn(rng.uniform(-1, 1, size), w_res, rng.uniform(-0.1, 0.1, size + 1), draw(st.floats(0.1, 1)))


def esn_of(w_res):
    return Esn(np.full(len(w_res), 0.4), np.array(w_res, float), np.full(len(w_res) + 1, 0.02), 0.5)


@pytest.mark.parametrize("unit", ["esn_small", "esn_fast"])
@settings(max_examples=4)
@given(networks(), st.integers(4, 24), st.integers(3, 22), st.integers(16, 80), st.sampled_from(["floor", "half_even"]))
@example(esn_of([[0]]), 8, 8, 6, "half_up")
@example(esn_of(np.tri(30)[::-1] / 20), 16, 16, 200, "toward_zero")  # states are read after the first are written
def test_any_shape_is_bit_exact(tmp_path_factory, unit, esn, frac, state, budget, rounding):
    folder = tmp_path_factory.mktemp("shape")
    config = Config(frac_bits=frac, group_bits={"state": state}, rounding=rounding, parameters={"max_dsp": budget})
    Model(unit, esn.arrays() | TASK.arrays(), config).save(folder / "m.npz")
    (record,) = regress(folder / "m.npz", sim="verilator", vectors=600, only=["random", "resets"], out=folder)
    assert (record.status, record.message) == ("passed", "")


def test_two_trained_models_in_one_running_core(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (core,) = export("esn_small", out="core")
    models = {"a.npz": ("lorenz", EsnSettings(seed=3)), "b.npz": ("rossler", EsnSettings(70, 0.15, leak=0.7, seed=4))}
    units, steps, predictions = [], [], []
    for name, (source, training) in models.items():
        train_esn(load_task(source), training).save(name)
        units.append(unit := build(resolve([name], built_core(core), "esn_small")[0]))
        beats = select(unit.workload(None, Probe()).beats, slice(500))
        steps += [Step(unit.loads(None)), Step(beats)]
        predictions += [{}, unit.model(None, beats, Probe())[1]]
    running = replace(unit_of("esn_small"), latency=None, interval=None)
    assert {unit.design.logic_hash() for unit in units} == {running.design.logic_hash()}
    running.design.lay_out(tmp_path)
    driver = BulkDriver(running, verilate.library(running.design, find_tool("verilator")).folder)
    outcomes = list(play(driver, Scenario(tuple(steps)), iter(predictions)))
    assert [(o.fault, len(o.got.cycles)) for o in outcomes] == [(None, 0), (None, 500)] * 2
    assert [o.timing.latency for o in outcomes[1::2]] == [unit.latency for unit in units]


@pytest.mark.parametrize(
    ("training", "limit"),
    [
        (EsnSettings(130, 0.02), "the core holds 128 neurons, and the model has 130"),
        (EsnSettings(density=0.3), "the core holds a program of 128 words"),
        (EsnSettings(initialiser="he"), r"weight w_in\[\d+\] = .* does not fit Q2.16"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, training, limit):
    train_esn(TASK, training).save(tmp_path / "m.npz")
    with pytest.raises(ChaosError, match=limit):
        build(resolve([tmp_path / "m.npz"], unit_of("esn_small").core, "esn_small")[0])


def test_a_thousand_neurons(tmp_path):
    train_esn(replace(TASK, values=TASK.values[:200], split=160), EsnSettings(1000)).save(tmp_path / "big.npz")
    (record,) = regress(tmp_path / "big.npz", unit="esn_small", sim="verilator", only=["data"], out=tmp_path)
    assert (record.status, record.tests["data"]) == ("passed", 200)
    assert record.latency_cycles < 1.02 * 100_000 / 16


def test_unrolled_mlp_with_a_window_tanh_a_dead_neuron_and_a_wide_layer(tmp_path, chaosrtl):
    rng, shapes = np.random.default_rng(2), ((4, 11), (11, 2), (2, 2))
    weights = [rng.uniform(-0.6, 0.6, shape) for shape in shapes]
    weights[0][:, 3] = 0
    mlp = Mlp(tuple(weights), tuple(rng.uniform(-0.2, 0.2, shape[1]) for shape in shapes), ("relu", "tanh", "linear"))
    Model("mlp_unrolled", mlp.arrays() | {"start": np.full(4, 0.1)}, Config(format="Q2.10")).save(tmp_path / "m.npz")
    assert [r.interval_cycles for r in chaosrtl(tmp_path / "m.npz", vectors=3000, out=tmp_path)] == [1, 1]


def test_myhdl_constants_beyond_2_to_the_30_stay_signed(tmp_path):
    @block
    def scale(x, y):
        @always_comb
        def logic():
            y.next = x * 2147483649 - 1073741824

        return logic

    bench = 'module bench; wire signed [63:0] y; scale s(-8\'sd3, y); initial #1 $display("%0d", y); endmodule'
    (tmp_path / "all.v").write_text(convert(lambda: scale(signed(8), signed(64)), "scale") + bench)
    _, log = run(["sh", "-c", "iverilog all.v && vvp a.out"], tmp_path, find_tool("icarus").env, 60)
    assert int(log) == -3 * 2147483649 - 1073741824


@pytest.mark.parametrize(
    ("target", "budget", "chosen"),
    [("esn", 30, "esn_fast"), ("mlp_lorenz", 30, "mlp"), ("mlp_rossler", 200, "mlp_unrolled")],
)
def test_budget(tmp_path, target, budget, chosen):
    spec = fastest(resolve([target])[0], budget, out=tmp_path)
    assert spec.unit == chosen
    assert (tmp_path / "budgets" / target / "cycles_dsps.png").exists()
    assert build(spec).latency < unit_of(target).latency


def test_budget_that_nothing_fits(tmp_path):
    with pytest.raises(ChaosError, match="needs at least 6 DSPs"):
        fastest(resolve(["esn"])[0], 3, out=tmp_path)
