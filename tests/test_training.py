"""Initialisers, forecasting tasks and ESN training."""

from dataclasses import replace

import numpy as np
import pytest

from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.esn import Esn
from chaosrtl.golden.esn_training import EsnSettings, reservoir, train_esn
from chaosrtl.golden.forecasting import Task, load_task
from chaosrtl.golden.formats import Format
from chaosrtl.golden.initialisers import CHAOTIC, INITIALISERS, initial_weights
from chaosrtl.golden.model_file import load_model
from chaosrtl.golden.scoring import scores
from chaosrtl.golden.systems import integrate, mackey_glass
from chaosrtl.golden.tanh import float_published

SMALL = EsnSettings(neurons=20)


def draw(name, count, seed=0):
    return initial_weights(name, count, 8, 16, np.random.default_rng(seed))


@pytest.mark.parametrize("name", INITIALISERS)
def test_initialisers_follow_their_seed(name):
    assert draw(name, 7).shape == (7,)
    assert np.array_equal(draw(name, 500), draw(name, 500))
    assert not np.array_equal(draw(name, 500), draw(name, 500, seed=1))


@pytest.mark.parametrize("name", CHAOTIC)
def test_chaotic_weights_are_a_clipped_smooth_sequence(name):
    w = draw(name, 3000)
    assert (w.min(), w.max()) == (-0.1, 0.1)
    assert np.corrcoef(w[1:], w[:-1])[0, 1] > 0.9


def test_he_and_xavier_scales():
    assert draw("he", 50_000).std() == pytest.approx(0.5, rel=0.02)
    xavier = draw("xavier", 50_000)
    assert (xavier.min(), xavier.max()) == pytest.approx((-0.5, 0.5), abs=1e-3)


def test_the_integrator_is_fourth_order():
    assert integrate(lambda x: (-x,), [1], 0.05, 11, every=2)[-1, 0] == pytest.approx(np.exp(-1), abs=5e-8)


@pytest.mark.parametrize("name", INITIALISERS)
def test_reservoir_has_the_radius_density_and_scale_asked_for(name):
    esn = reservoir(EsnSettings(neurons=40, initialiser=name, spectral_radius=0.8, input_scale=0.25))
    assert np.abs(np.linalg.eigvals(esn.w_res)).max() == pytest.approx(0.8)
    assert np.count_nonzero(esn.w_res) == 160
    assert np.mean(esn.w_in**2) == pytest.approx(0.25**2)


def test_beats_persistence_on_mackey_glass():
    task = load_task("Mackey-Glass")
    model = train_esn(task)
    truth, predicted = task.scaled[2400:], Esn.from_arrays(model.arrays)(task.scaled)[2399:-1]
    assert model.info["metrics"]["mse"] == pytest.approx(np.mean((predicted - truth) ** 2))
    assert model.info["baseline"]["mse"] == pytest.approx(np.mean(np.diff(task.scaled[2399:]) ** 2))
    assert model.info["metrics"]["mse"] < model.info["baseline"]["mse"] / 20


@pytest.mark.parametrize(("tanh", "activation"), [("table", np.tanh), ("published", float_published)])
@pytest.mark.parametrize("ridge", [1e-4, None])
def test_the_readout_is_ridge_regression_across_chunks(tanh, activation, ridge):
    """A given ridge shrinks toward zero, as published, and a chosen one toward persistence."""
    task = Task.of("long", mackey_glass(5500))
    model = train_esn(task, replace(SMALL, tanh=tanh, ridge=ridge))
    esn, u = Esn.from_arrays(model.arrays), task.scaled
    prior, root = np.eye(21)[0] * (ridge is None), model.info["ridge"] ** 0.5
    state, rows = np.zeros(20), []
    for value in u[:4399]:
        state = 0.7 * state + 0.3 * activation(esn.w_in * value + esn.w_res @ state)
        rows.append([value, *state])
    expected = np.linalg.lstsq(np.r_[rows[50:], root * np.eye(21)], np.r_[u[51:4400], root * prior])[0]
    assert np.allclose(esn.w_out, expected, atol=1e-5)


def test_test_data_reaches_neither_scaler_nor_readout():
    values = mackey_glass(500)
    plain, wild = Task.of("a", values), Task.of("b", np.r_[values[:400], np.resize([30, -30], 100)])
    assert np.array_equal(plain.scaled[:400], wild.scaled[:400])
    first, second = train_esn(plain, SMALL), train_esn(wild, SMALL)
    assert np.array_equal(first.arrays["w_out"], second.arrays["w_out"])
    assert first.config.format == "Q3.16"
    assert 2 ** (Format.parse(second.config.format).int_bits - 1) > np.abs(wild.scaled).max()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "too short"),
        (range(99), "too short: it has 99"),
        ([3] * 200, "constant"),
        ([3] * 160 + list(range(40)), "constant over its first 160"),
        ([*range(200), np.nan], "not a number"),
    ],
)
def test_series_with_nothing_to_learn(values, message):
    with pytest.raises(ChaosError, match=message):
        Task.of("prices", np.array(values))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"neurons": 0}, "neurons"),
        ({"density": 1.5}, "density"),
        ({"ridge": 0}, "ridge"),
        ({"leak": 0}, "leak"),
        ({"tanh": "tabel"}, "did you mean 'table'"),
        ({"initialiser": "lorentz"}, "did you mean 'lorenz'"),
    ],
)
def test_bad_settings(setting, message):
    with pytest.raises(ChaosError, match=message):
        reservoir(replace(SMALL, **setting))


def test_scores():
    found = scores(np.array([0.0, 2, 4]), np.array([1.0, 1, 6]))
    assert found == pytest.approx({"mse": 2, "mae": 4 / 3, "mape": 50, "r2": 0.25})
    assert scores(np.zeros(2), np.ones(2)) == {"mse": 1, "mae": 1, "mape": None, "r2": None}


def test_a_large_sparse_reservoir_saves_and_scores_as_a_dense_one(tmp_path):
    task = Task.of("x", load_task("mackey_glass").values[:200])
    train_esn(task, EsnSettings(neurons=300)).save(tmp_path / "large.npz")
    model = load_model(tmp_path / "large.npz")
    assert set(model.arrays) == {"w_in", "w_res", "w_out", "leak", *task.arrays()}
    p, state, outputs = model.arrays, np.zeros(300), []
    for u in task.scaled:
        state += p["leak"] * (np.tanh(p["w_in"] * u + p["w_res"] @ state) - state)
        outputs.append(p["w_out"] @ np.r_[u, state])
    assert task.score(np.array(outputs)) == pytest.approx(model.info["metrics"])
