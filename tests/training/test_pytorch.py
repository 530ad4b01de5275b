"""Training with PyTorch, and its agreement with the golden models: `tox -e torch`."""

from dataclasses import replace

import numpy as np
import pytest

from chaosrtl.golden import (
    Attraos,
    AttraosSettings,
    ChaosError,
    Gru,
    GruSettings,
    Panel,
    Task,
    diag_mul_gradient,
    load_model,
    load_task,
    parallel_scan,
    scan_gradient,
    train_attraos,
    train_gru,
)
from chaosrtl.golden.attraos import tokens_of
from chaosrtl.golden.attraos_training import initial_arrays
from chaosrtl.tb import regress, study

torch = pytest.importorskip("torch", reason="PyTorch is an extra; `tox -e torch` runs these")
from chaosrtl.golden import attraos_torch, gru_torch  # noqa: E402

SMALL = AttraosSettings(delay=3, dimension=2, patch=4, states=4, learning_rates=(1e-2,), epochs=2)


def exact(arrays):
    return {name: torch.tensor(values, requires_grad=True) for name, values in arrays.items()}


@pytest.fixture(scope="module")
def panel():
    t = np.arange(700)[:, None]
    waves = np.sin(t / [3, 5]) * [1, 40] + np.random.default_rng(0).normal(0, 0.05, (700, 2))
    return Panel("waves", waves, (500, 100, 100), 24, 8)


def test_trained_gru_learns_and_equals_the_golden_one(cli, tmp_path):
    options = "--hidden", 8, "--epochs", 15, "--learning-rate", 0.01, "--init", "Xavier"
    done = cli("train", "gru", "mackey-glass", "-o", "net.npz", *options, "--json")
    assert done.json["metrics"]["mse"] < done.json["baseline"]["mse"] / 2
    arrays = load_model(tmp_path / "net.npz").arrays
    gru, windows = Gru.from_arrays(arrays), Task.from_arrays(arrays).windows(10, test=True)[0]
    theirs = gru_torch.forward(exact(gru.arrays()), torch.tensor(windows)).detach()
    assert np.allclose(gru(windows)[:, -1], theirs, rtol=0, atol=1e-12)
    (record,) = regress(tmp_path / "net.npz", sim="verilator", only=["data"], out=tmp_path)
    assert record.status == "passed"
    assert record.metrics["mse"] == pytest.approx(done.json["metrics"]["mse"], rel=0.01)


def test_test_data_does_not_reach_training(panel):
    task, settings = Task.of("x", load_task("lorenz").values[:300]), GruSettings(4, epochs=2)
    other = replace(task, values=np.r_[task.values[:240], 50 * task.values[240:]])
    assert np.array_equal(train_gru(task, settings).arrays["head"], train_gru(other, settings).arrays["head"])
    chosen = replace(SMALL, delay=None, dimension=None, learning_rates=(1e-2, 1e-3))
    panels = panel, replace(panel, values=np.r_[panel.values[:600], -9 * panel.values[600:]])
    first, second = (train_attraos(each, chosen) for each in panels)
    assert first.info["chosen"] == second.info["chosen"]
    assert np.array_equal(first.arrays["head"], second.arrays["head"])
    assert first.info["metrics"] != second.info["metrics"]


@pytest.mark.parametrize("length", [1, 6, 11])
def test_kernels_and_gradients_equal_autograd(length):
    a, x, w, dh = np.random.default_rng(length).normal(size=(4, 3, length))
    leaves = list(exact({"a": a, "x": x, "w": w}).values())
    h = torch.stack(attraos_torch.scan(*(leaf.unbind(1) for leaf in leaves)), dim=1)
    assert np.allclose(h.detach(), parallel_scan(a, x, w))
    theirs = torch.autograd.grad(h, leaves, torch.tensor(dh), materialize_grads=True)
    assert np.allclose(theirs, scan_gradient(a, x, dh, w))
    leaves = list(exact({"d": a[:, 0], "m": x}).values())
    theirs = torch.autograd.grad(attraos_torch.diag_mul(*leaves), leaves, torch.tensor(dh))
    assert all(map(np.allclose, theirs, diag_mul_gradient(a[:, 0], x, dh)))


@pytest.mark.parametrize("tokens", [1, 5, 6, 40])
def test_the_whole_forward_pass_equals_the_golden_one(tokens):
    rng, shape = np.random.default_rng(tokens), {"delay": 1, "dimension": 3, "patch": 2}
    arrays = {name: rng.normal(size=v.shape) / 3 for name, v in initial_arrays(tokens, 6, 4, 7, rng).items()}
    windows = rng.normal(size=(5, 2 * tokens))
    x, mean, deviation = tokens_of(windows, **shape)
    theirs = attraos_torch.forward(exact(arrays), torch.tensor(x)).detach().numpy() * deviation + mean
    assert np.allclose(Attraos(arrays | shape, windows).forecast(), theirs, rtol=0, atol=1e-9)


def test_trained_attraos_learns_and_scores_the_same_in_the_golden_model(panel):
    model = train_attraos(panel, SMALL)
    assert model.info["metrics"]["mse"] < model.info["baseline"]["mse"] / 10
    golden = panel.score("test", lambda windows: Attraos(model.arrays, windows).forecast())
    assert golden["mse"] == pytest.approx(model.info["metrics"]["mse"], rel=1e-4)
    with pytest.raises(ChaosError, match="multiple of the patch"):
        train_attraos(panel, replace(SMALL, patch=5))
    with pytest.raises(ChaosError, match="diverged"):
        train_attraos(panel, replace(SMALL, learning_rates=(1e6,)))


def test_attraos_from_the_command_to_the_rtl(cli, tmp_path, panel):
    np.savetxt(tmp_path / "waves.csv", panel.values, "%.5f", ";", header="a;b", comments="")
    sizes = "--window", 16, "--horizon", 4, "--patch", 4, "--states", 2, "--epochs", 1
    done = cli("train", "attraos", "waves.csv", "-o", "net.npz", *sizes, "--split", "60/20/20", "--json")
    assert (done.json["chosen"]["channels"], done.json["chosen"]["split"]) == (2, "420/140/140")
    assert (tmp_path / "chaosrtl-out/plots/net/phase_space.png").is_file()
    done = cli("regress", "net.npz", "--sim", "icarus", "--json")
    assert [(r["unit"], r["status"]) for r in done.json["results"]] == [
        ("net.diag_mul", "passed"),
        ("net.scan", "passed"),
    ]


def test_study_of_both_networks(tmp_path):
    task = Task.of("x", load_task("mackey_glass").values[:200])
    result = study(task, seeds=2, gru_seeds=1, gru=GruSettings(4, epochs=1), out=tmp_path)
    assert [len(result.mse(model=model)) for model in ("esn", "gru")] == [12, 6]
    assert len(set(result.mse())) == 18
