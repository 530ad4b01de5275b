"""Training oscillators, and random bytes from them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from chaosrtl.golden import ChaosError, Config, MlpSettings, Ode, Probe, load_model, to_real, train_mlp
from chaosrtl.golden.mlp import attractor, published
from chaosrtl.golden.oscillators import SYSTEMS, attractor_distance
from chaosrtl.tb import assess_randomness, build, random_bytes, resolve, verilate
from chaosrtl.tb.bulk import BulkDriver
from chaosrtl.tb.scenario import Scenario, Step
from chaosrtl.tb.scoreboard import play, predict
from chaosrtl.tb.targets import setup_of
from chaosrtl.tb.toolchain import find_tool
from chaosrtl.tb.units.prng import generator_of


def test_a_trained_oscillator_beats_the_published_one_and_passes(cli, tmp_path):
    trained = cli("train", "mlp", "rossler", "-o", "m.npz", "--json").json
    assert trained["metrics"]["mse"] <= trained["others"]["published weights"]["mse"] / 2
    assert trained["metrics"]["lyapunov"] > 0
    assert len(load_model(tmp_path / "m.npz").arrays["b1"]) == 7
    assert (tmp_path / "chaosrtl-out" / "plots" / "m" / "portraits.png").exists()
    assert cli("regress", "m.npz", "--sim", "verilator", "--only", "data").returncode == 0
    assert cli("prng", "m.npz", "--bytes", 100, "-o", "r.bin", "--json").json["bytes"] == 100


def test_a_dead_oscillator_is_never_handed_over(cli, tmp_path):
    (tmp_path / "decay.csv").write_text("x\n" + "\n".join(f"{np.sin(n / 3) * 0.99**n:.6f}" for n in range(400)))
    done = cli("train", "mlp", "decay.csv", "-o", "m.npz", "--restarts", 2, "--iterations", 200)
    assert done.returncode == 1
    assert "none of 2 seeds gave a live oscillator" in done.stderr
    assert not (tmp_path / "m.npz").exists()


def test_a_users_ode():
    with pytest.raises(ChaosError, match="blow-up diverges"):
        train_mlp(Ode("blow-up", lambda x, y: (x * x, y), (1, 1), 0.01, samples=200))
    with pytest.raises(ChaosError, match="none of 1 seeds"):  # a circle is not chaotic
        train_mlp(
            Ode("circle", lambda x, y: (y, -x), (1, 0), 0.01, samples=300), MlpSettings(iterations=100, restarts=1)
        )


def test_the_odes_exponent_is_the_textbook_one():
    ode = Ode("lorenz", SYSTEMS["lorenz"].flow, (1, 1, 1), 0.002, samples=2000)
    assert ode.lyapunov(ode.trajectory()) / 0.04 == pytest.approx(0.906, rel=0.15)


@pytest.mark.parametrize(("core", "system"), [("folded", "lorenz"), ("unrolled", "chen")])
def test_the_bytes_are_the_rtls(tmp_path, monkeypatch, core, system):
    monkeypatch.chdir(tmp_path)
    steps = 700_000 if core == "unrolled" else 100_000
    unit = build(resolve(["prng"], Config(parameters={"core": core, "system": system}))[0])
    unit.design.lay_out(tmp_path)
    driver = BulkDriver(unit, verilate.library(unit.design, find_tool("verilator")).folder)
    scenario = Scenario((Step({"s_seed": np.full(steps, 7), "s_reseed": (np.arange(steps) == 0).astype(int)}),))
    (outcome,) = play(driver, scenario, predict(unit, scenario, Probe()))
    assert (outcome.fault, outcome.timing.interval) == (None, 1 if core == "unrolled" else 35)
    stream = random_bytes(system, 3 * steps, 7, config=Config(parameters={"core": core}))
    assert outcome.got.values["m_data"].astype(np.uint8).tobytes() == b"".join(stream)


@pytest.mark.parametrize("system", ["lorenz", "chen", "rossler"])
def test_every_seed_lands_on_the_attractor(system):
    prng = generator_of(setup_of(resolve(["prng"], Config(parameters={"system": system}))[0]))
    ideal, ends = attractor(published(system), np.full(3, 0.1)), set()
    for seed in (0, 1, -1, -(2**63), *np.random.default_rng(0).integers(-(2**63), 2**63, 20)):
        _, words = prng.run(prng.rest(), np.full(8000, seed), (np.arange(8000) == 0).astype(int))
        assert attractor_distance(to_real(words[3000:], prng.fixed.formats[0]), ideal) < 0.05
        ends.add(words[-1].tobytes())
    assert len(ends) == 24


def test_the_perturbation_is_what_passes(tmp_path):
    def verdict(**fields):
        return assess_randomness(random_bytes("chen", 1_250_000, config=Config(**fields)), "chen", out=tmp_path).status

    assert verdict() == "passed"
    assert verdict(format="Q2.14", parameters={"perturb": 0}) == "failed"


@pytest.mark.parametrize("recipe", ["mlp", "ode"])
def test_published_recipes(recipe):
    first, second = (
        np.frombuffer(b"".join(random_bytes("lorenz", 120_000, seed, recipe)), np.uint8) for seed in (0, 1)
    )
    assert np.bincount(first, minlength=256).min() > 380
    assert np.mean(first == second) < 0.01


def test_a_users_file(cli, tmp_path):
    np.packbits(np.random.default_rng(0).random(2_000_000) < 0.51).tofile(tmp_path / "biased.bin")
    done = cli("prng", "biased.bin", "--test", "--json")
    assert (done.returncode, len(done.json["results"][0]["nist"])) == (1, 15)
    assert "NIST SP 800-22" in (tmp_path / "chaosrtl-out" / "report.html").read_text()


def test_a_closed_pipe_ends_the_stream_quietly(tmp_path):
    command = [sys.executable, "-m", "chaosrtl.cli", "prng", "chen"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert len(child.stdout.read(1000)) == 1000
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_dac_example(chaosrtl, tmp_path):
    chaosrtl(Path(__file__).parent.parent / "examples" / "oscillator_dac", sim="icarus", vectors=3000, out=tmp_path)
