"""The built-in RTL away from its defaults, which `tox -e sim` covers: odd sizes, widths and modes."""

from itertools import pairwise

import numpy as np
import pytest

from chaosrtl.golden import Config, Mlp, Model
from chaosrtl.tb import regress

CASES = [
    ("diag_mul", {"format": "Q2.5", "parameters": {"columns": 3, "activation": "relu"}, "overflow": "wrap"}),
    ("diag_mul", {"format": "Q4.30", "parameters": {"columns": 2, "activation": "tanh"}, "rounding": "floor"}),
    ("scan", {"parameters": {"length": 1, "weighted": 1}}),
    ("scan", {"format": "Q2.30", "parameters": {"length": 7, "weighted": 1}, "rounding": "half_even"}),
    ("scan", {"formats": {"a": "Q2.6", "out": "Q6.9"}, "parameters": {"length": 12}, "overflow": "wrap"}),
    ("scan", {"formats": {"x": "Q2.4"}, "parameters": {"form": "serial", "length": 1025}, "rounding": "toward_zero"}),
    ("gru", {"parameters": {"hidden": 1, "layers": 1, "loadable": 1}, "rounding": "floor"}),
    ("gru", {"parameters": {"hidden": 5, "layers": 3, "loadable": 1}, "group_bits": {"weights": 9, "state": 30}}),
    ("tanh", {"format": "Q1.7", "rounding": "half_even", "formats": {"out": "Q2.9"}}),
    ("tanh", {"format": "Q6.30", "rounding": "toward_zero"}),
    ("tanh_horner", {"format": "Q4.5", "rounding": "floor", "overflow": "wrap"}),
    ("dot", {"format": "Q4.60", "formats": {"out": "Q4.50"}, "parameters": {"length": 5}, "rounding": "half_even"}),
    ("dot", {"format": "Q2.2", "formats": {"out": "Q2.7"}, "parameters": {"length": 1}, "overflow": "wrap"}),
    ("matvec", {"parameters": {"rows": 1, "columns": 3}, "rounding": "toward_zero"}),
    ("mlp_rossler", {"frac_bits": 12, "parameters": {"multipliers": 1, "loadable": 1}, "overflow": "wrap"}),
    ("mlp_chen", {"group_bits": {"weights": 11, "activations": 17}, "parameters": {"multipliers": 9}}),
    ("esn", {"parameters": {"neurons": 1, "loadable": 1}, "rounding": "floor"}),
    ("esn", {"parameters": {"neurons": 5, "density": 0.5, "tanh": "published"}, "format": "Q3.30"}),
    ("esn", {"parameters": {"neurons": 8, "loadable": 1}, "group_bits": {"weights": 9, "state": 18, "activations": 7}}),
]


@pytest.mark.parametrize(("unit", "fields"), CASES, ids=[f"{unit} {Config(**fields)}" for unit, fields in CASES])
def test_bit_exact_on_both_simulators(unit, fields, tmp_path):
    records = regress(unit, config=Config(**fields), vectors=3000, out=tmp_path)
    assert [(r.simulator, r.status, r.message) for r in records] == [
        ("verilator", "passed", ""),
        ("icarus", "passed", ""),
    ]


def test_mlp_of_any_shape_with_tanh_layers(tmp_path, chaosrtl):
    rng, sizes = np.random.default_rng(1), (5, 9, 2, 3, 2)
    weights = tuple(rng.uniform(-0.5, 0.5, shape) for shape in pairwise(sizes))
    mlp = Mlp(weights, tuple(rng.uniform(-0.2, 0.2, n) for n in sizes[1:]), ("tanh", "relu", "linear", "tanh"))
    arrays = mlp.arrays() | {"samples": rng.uniform(-1, 1, (200, 5))}
    Model("mlp", arrays, Config(format="Q3.16")).save(tmp_path / "net.npz")
    assert all(r.max_error < 1e-4 for r in chaosrtl(tmp_path / "net.npz", vectors=2000, out=tmp_path))


def test_tanh_is_exhaustive_and_within_one_lsb(tmp_path):
    good, published = regress("tanh", "tanh_horner", sim="verilator", only=["data", "exhaustive"], out=tmp_path)
    assert good.exhaustive
    assert good.tests["exhaustive"] == good.error_vectors == 2**19
    assert good.max_error < 2**-16
    assert published.max_error == pytest.approx(0.029, abs=5e-4)


def test_published_oscillators_stay_chaotic_in_rtl(tmp_path):
    records = regress("mlp_lorenz", "mlp_chen", "mlp_rossler", sim="verilator", only=["data"], out=tmp_path)
    for record, exponent in zip(records, (0.065, 0.097, 0.0083), strict=True):
        assert (record.status, record.tests["data"], record.overflows) == ("passed", 30_000, 0)
        assert record.max_error < 1e-7
        assert record.metrics["lyapunov"] == pytest.approx(exponent, rel=0.15)


def test_plain_1_1_30_overflows_on_lorenz(cli):
    done = cli(
        "regress",
        "mlp_lorenz",
        "--format",
        "h1=1.1.30",
        "--format",
        "h2=1.1.30",
        "--sim",
        "verilator",
        "--only",
        "data",
        "--json",
    )
    (record,) = done.json["results"]
    assert (done.returncode, record["status"], record["mismatches"]) == (1, "failed", 0)
    assert record["overflows"] > 0
    assert "node 'h2' overflowed" in record["message"]


def test_verilator_through_cocotb(tmp_path):
    config = Config(format="Q3.5", parameters={"length": 2})
    (record,) = regress("dot", config=config, sim="verilator", waves=True, out=tmp_path)
    assert record.status == "passed"
    assert record.waveform.endswith(".vcd")
