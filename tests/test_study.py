"""The GRU's golden models, the study and the long-horizon data, as far as they work without PyTorch."""

import csv
import json

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import mannwhitneyu

from chaosrtl.golden import (
    ChaosError,
    EsnSettings,
    Format,
    GruSettings,
    Model,
    Precision,
    Task,
    fixed_gru,
    load_panel,
    load_task,
    quantise,
    to_real,
)
from chaosrtl.golden.gru_training import initial_gru
from chaosrtl.golden.scoring import fit_linear, persistence, pooled_scores, scores
from chaosrtl.golden.trials import Trial, baselines
from chaosrtl.reports.study import Run, summarise
from chaosrtl.tb import export, regress, study

SMALL = {"models": ["esn"], "esn": EsnSettings(neurons=20), "initialisers": ["lorenz", "he"]}


def test_gru_is_the_published_cell():
    gru, u = initial_gru(GruSettings(4, 2, initialiser="he")), np.random.default_rng(0).random(6)
    states, outputs = np.zeros((2, 4)), []
    for x in u[:, None]:
        for h, layer in zip(states, gru.layers, strict=True):
            (wz, wr, wg), (uz, ur, ug), (bz, br, bg) = (np.split(part, 3, axis=-1) for part in layer)
            z, r = expit(x @ wz + h @ uz + bz), expit(x @ wr + h @ ur + br)
            x = h[:] = (1 - z) * h + z * np.tanh(x @ wg + (r * h) @ ug + bg)
        outputs.append(x @ gru.head[:-1] + gru.head[-1])
    assert np.allclose(gru(u[None])[0], outputs, atol=1e-14)


@pytest.mark.parametrize("frac", [8, 16, 30])
def test_fixed_gru_follows_float_to_a_few_lsb(frac):
    gru, fmt = initial_gru(GruSettings(7, 3, initialiser="xavier")), Format(frac + 3, frac)
    windows = np.random.default_rng(0).uniform(-2, 2, (50, 10))
    error = to_real(fixed_gru(gru, Precision(fmt))(quantise(windows, fmt)), fmt) - gru(windows)
    assert np.abs(error).max() < 10 * fmt.lsb


@pytest.mark.parametrize("command", [("train", "gru", "-o", "m.npz"), ("train", "attraos", "-o", "m.npz"), ("study",)])
def test_without_pytorch_the_commands_say_how_to_get_it(cli, tmp_path, command):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    done = cli(*command, "lorenz", env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2
    assert "pip install torch" in done.stderr
    assert not (tmp_path / "m.npz").exists()


def test_study_resumes_and_writes_its_files(tmp_path):
    task = Task.of("=<b>x</b>", load_task("mackey_glass").values[:400])
    first = study(task, seeds=2, out=tmp_path, **SMALL)
    wider = study(task, seeds=3, out=tmp_path, **SMALL)
    assert (first.resumed, wider.resumed, wider.runs[:4]) == (0, 4, first.runs)
    assert wider.runs[-1].mse == pytest.approx(Trial(task, EsnSettings(20, initialiser="he", seed=2)).run()["mse"])
    assert study(task, seeds=2, input_scale=0.1, out=tmp_path, **SMALL).resumed == 0
    folder = tmp_path / "study"
    rows = list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))
    assert [row["model"] for row in rows] == ["persistence", "linear", "esn", "esn"]
    assert rows[0]["series"] == "'=<b>x</b>"
    assert "<b>x" not in (folder / "study.html").read_text()
    assert len(json.loads((folder / "study.json").read_text())["runs"]) == 4
    assert len(list(folder.glob("*.png"))) == 2


def test_equal_input_scaling_reaches_both_networks():
    for settings in (EsnSettings(initialiser="he", input_scale=0.1), GruSettings(8, input_scale=0.1)):
        weights = Trial(load_task("lorenz"), settings).initial_weights()["input"]
        assert np.sqrt(np.mean(weights**2)) == pytest.approx(0.1)


def test_significance_is_corrected_for_the_number_of_tests():
    samples = {"a": ([1, 2, 3, 4, 5], [6, 7, 8, 9, 10]), "b": ([1, 3, 5, 7, 9], [2, 4, 6, 8, 10])}
    runs = [
        Run(series=series, model="esn", initialiser=name, seed=0, mse=mse, mae=1, mape=None)
        for series, sides in samples.items()
        for name, side in zip(("chen", "he"), sides, strict=True)
        for mse in side
    ]
    simple = {"persistence": {"mse": 2.5, "mae": 1, "mape": None}}
    result = summarise(runs, dict.fromkeys(samples, simple), {}, 0)
    assert [test["better"] for test in result.tests] == ["chaotic", "neither"]
    assert result.tests[0]["p_holm"] == pytest.approx(2 * mannwhitneyu(*samples["a"]).pvalue)
    row = result.summary[1]
    assert (row["mse"], row["mse_std"], row["beat_persistence"], row["mape"]) == (3, 2.5**0.5, 2, None)


def test_the_linear_baseline_learns_from_the_training_part_alone():
    wave = np.sin(np.arange(500) / 5)
    assert baselines(Task.of("wave", wave))["linear"]["mse"] < 1e-12
    changed = Task.of("wave", np.r_[wave[:400], np.random.default_rng(0).normal(size=100)])
    assert all(map(np.array_equal, changed.windows(10), Task.of("wave", wave).windows(10)))


def test_scores_pool_over_chunks():
    truth, predicted = np.random.default_rng(0).normal(5, 1, (2, 30, 4))
    pooled = pooled_scores(zip(np.split(truth, [7]), np.split(predicted, [7]), strict=True))
    assert pooled == pytest.approx(scores(truth, predicted))
    assert pooled["r2"] == pytest.approx(1 - pooled["mse"] / truth.var(axis=0).mean())


def test_days_choose_the_rows(tmp_path):
    days = np.datetime64("2020-01-01") + np.arange(300)
    (file := tmp_path / "p.csv").write_text("Date,Close\n" + "".join(f"{day},{n}\n" for n, day in enumerate(days)))
    assert load_task(file, start="2020-01-11", end="2020-07-01").values[[0, -1]].tolist() == [10, 182]
    with pytest.raises(ChaosError, match="runs from 2020-01-01 to 2020-10-26"):
        load_task(file, start="2030-01-01")
    with pytest.raises(ChaosError, match="2021-01-04"):
        load_task(file, start="1/11/2020")


def test_panel_parts_do_not_overlap(tmp_path):
    np.savetxt(file := tmp_path / "p.txt", np.c_[np.arange(200), np.full(200, 7)], "%.1f", ",")
    panel = load_panel(file, window=8, horizon=4)
    training = np.arange(140)
    for part, first, last in (("training", 8, 139), ("validation", 140, 159), ("test", 160, 199)):
        windows, targets = panel.take(part, np.arange(0, panel.count(part), 2))
        rows = np.c_[windows, targets] * training.std() + training.mean()
        assert np.allclose(np.diff(rows), 1)
        assert np.allclose([rows[0, 8], rows[-1, -1]], [first, last])
    assert not panel.scaled[:, 1].any()
    assert panel.notes[1].startswith("column 1 is constant")
    assert load_panel(file, window=8, horizon=4, split=(0.5, 0.25, 0.25)).rows == (100, 50, 50)
    with pytest.raises(ChaosError, match=r"training part of p\.txt has 140 rows"):
        load_panel(file)


def test_benchmark_splits_and_baselines_are_the_customary_ones(shared):
    ett, exchange = (load_panel(shared / "series/benchmark" / name) for name in ("ETTh1.csv", "exchange_rate.txt"))
    assert (ett.rows, exchange.rows) == ((8640, 2880, 2880), (5311, 760, 1517))
    assert ett.count("test") == 2785 * 7
    assert exchange.score("test", persistence)["mse"] == pytest.approx(0.081, abs=5e-4)
    assert ett.score("test", fit_linear(ett.chunks("training")))["mse"] < 0.39


def test_a_gru_model_is_the_oracle_of_a_project(tmp_path):
    task, settings = Task.of("x", load_task("lorenz").values[:200]), GruSettings(3, 1, initialiser="xavier")
    Model("gru", initial_gru(settings).arrays() | task.arrays() | {"window": np.array(10)}).save(tmp_path / "net.npz")
    export(tmp_path / "net.npz", out=tmp_path)
    (tmp_path / "chaosrtl.toml").write_text("""
        [unit.net_top]
        sources = ["rtl/*.v"]
        images = ["weights.hex", "tanh.hex"]
        clock = "clk"
        reset = "rst"
        ties = { s_clear = 0 }
        handshake = { kind = "stream", in_valid = "s_valid", in_ready = "s_ready", out_valid = "m_valid", out_ready = "m_ready" }
        inputs.s_data = "Q3.16"
        outputs.m_data = "Q3.16"
        model = "net.npz"
    """)  # noqa: E501
    (record,) = regress(tmp_path, sim="verilator", vectors=500, out=tmp_path)
    assert (record.status, record.message) == ("passed", "")
    assert record.max_error < 2e-4
