"""The scan, the diagonal product and the embedding, against their plainest statements."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaosrtl.golden import (
    ChaosError,
    Config,
    Format,
    Model,
    Precision,
    Probe,
    choose_embedding,
    diag_mul,
    diag_mul_gradient,
    embed,
    fixed_diag_mul,
    fixed_scan,
    load_task,
    parallel_scan,
    quantise,
    scan_gradient,
    sequential_scan,
    to_real,
)
from chaosrtl.golden.attraos_training import initial_arrays
from chaosrtl.golden.scan import levels
from chaosrtl.golden.systems import integrate, lorenz
from chaosrtl.tb import regress, sweep


def recursive_scan(a, x, w, up=lambda a, left, right, w: (right + a * left) * w, times=lambda p, q: p * q, down=None):
    """Merge pairs, scan the half as long sequence of pairs, and fill in the rest."""
    down = down or (lambda a, left, right: right + a * left)
    odd = range(1, len(x), 2)
    if not odd:
        return list(x)
    pairs = [times(a[i], a[i - 1]) for i in odd], [up(a[i], x[i - 1], x[i], w[i]) for i in odd], [w[i] for i in odd]
    half = recursive_scan(*pairs, up, times, down)
    return [half[i // 2] if i % 2 else down(a[i], half[i // 2 - 1], x[i]) if i else x[0] for i in range(len(x))]


def finite_differences(function, arrays, dy):
    for array in arrays:
        gradient = np.empty(array.shape)
        for at in np.ndindex(array.shape):
            value, ends = array[at], []
            for step in (1e-6, -1e-6):
                array[at] = value + step
                ends.append(np.sum(function(*arrays) * dy))
            array[at], gradient[at] = value, (ends[0] - ends[1]) / 2e-6
        yield gradient


def test_parallel_scan_equals_sequential_at_every_length():
    rng = np.random.default_rng(0)
    for length in range(1, 1026):
        # Whole numbers and factors of one keep both exact, and let every element reach the last.
        a, x = rng.choice([-1.0, 1.0], (2, length)), rng.integers(-9, 10, (2, length))
        expected = sequential_scan(a, x)
        assert np.array_equal(parallel_scan(a, x), expected)
        assert np.array_equal(parallel_scan(a, x, np.ones(length)), expected)
        assert len(levels(length)) <= 2 * np.log2(length)
    assert parallel_scan(np.ones(8), np.ones(8)).tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
    assert sequential_scan(np.array([9, 0.5, 2]), np.array([1, 1, 1])).tolist() == [1, 1.5, 4]


@pytest.mark.parametrize("length", [*range(1, 20), 63, 64, 65, 1025])
def test_weighted_scan_is_the_recursive_tree(length):
    a, x, w = np.random.default_rng(length).uniform(-1.2, 1.2, (3, length))
    assert np.allclose(parallel_scan(a, x, w), recursive_scan(a, x, w), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("length", [1, 2, 3, 6, 8, 13])
def test_scan_gradients_agree_with_finite_differences(length, weighted):
    dh, *arrays = np.random.default_rng(length).uniform(-1.5, 1.5, (3 + weighted, 2, length))
    gradients = scan_gradient(arrays[0], arrays[1], dh, *arrays[2:])
    assert np.allclose(gradients, list(finite_differences(parallel_scan, arrays, dh)), atol=1e-7)


@pytest.mark.parametrize("activation", ["linear", "relu", "tanh"])
def test_diagonal_product_and_its_gradients(activation):
    rng = np.random.default_rng(0)
    d, (m, dy) = rng.normal(size=(2, 3)), rng.normal(size=(2, 2, 3, 4))
    plain = np.array([np.diag(d[n]) @ m[n] for n in range(2)])
    assert np.allclose(
        diag_mul(d, m, activation), {"relu": plain.clip(0), "tanh": np.tanh(plain)}.get(activation, plain)
    )
    measured = finite_differences(lambda d, m: diag_mul(d, m, activation), [d, m], dy)
    for ours, theirs in zip(diag_mul_gradient(d, m, dy, activation), measured, strict=True):
        assert np.allclose(ours, theirs, atol=1e-7)


@given(st.integers(1, 20), st.integers(1, 40), st.integers(0, 2**32))
def test_fixed_scan_rounds_in_the_order_of_its_hardware(length, frac, seed):
    fmt = Format(frac + 2, frac)
    fixed = fixed_scan(Precision(fmt, forced={"out": fmt}), 1, True, length)
    a, x, w = np.random.default_rng(seed).integers(fmt.min_raw, fmt.max_raw + 1, (3, 1, length))

    def fit(exact, shift):
        return min(max((2 * exact + (1 << shift)) >> (shift + 1), fmt.min_raw), fmt.max_raw)

    def down(a, left, right):
        return fit((right << frac) + a * left, frac)

    def up(a, left, right, w):
        return fit(((right << frac) + a * left) * w, 2 * frac)

    rows = [values[0].tolist() for values in (a, x, w)]
    expected = recursive_scan(*rows, up, lambda p, q: fit(p * q, frac), down)
    assert fixed.parallel(a, x, w, np.zeros(1))[0].tolist() == expected
    chain = [0]
    for factor, value in zip(*rows[:2], strict=True):
        chain.append(down(factor, chain[-1], value))
    assert fixed.serial(0, a[0], x[0], np.zeros(length, np.int64)).tolist() == chain[1:]


def test_the_fixed_units_give_the_scans_gradients():
    fmt, probe = Format.parse("Q6.16"), Probe()
    a, x, dh = np.random.default_rng(0).uniform(-1, 1, (3, 5, 11))
    scan, product = fixed_scan(Precision(fmt, forced={"out": fmt}), 11), fixed_diag_mul(Precision(fmt), 31)
    h = scan.parallel(quantise(a, fmt), quantise(x, fmt), None, np.zeros(5), probe)
    dx = scan.parallel(quantise(a, fmt), quantise(dh, fmt), None, np.ones(5), probe)
    da = product(dx[:, 1:].ravel(), h[:, :-1].reshape(-1, 1), probe).reshape(5, 10)
    expected = scan_gradient(a, x, dh)
    assert np.abs(to_real(da, fmt) - expected[0][:, 1:]).max() < 3e-4
    assert np.abs(to_real(dx, fmt) - expected[1]).max() < 1e-4


def test_embedding_is_padded_on_the_left():
    assert embed(np.arange(1, 5), 2, 2).tolist() == [[0, 1], [0, 2], [1, 3], [2, 4]]


@pytest.mark.parametrize(("step", "start"), [(0.01, (1, 1, 1)), (0.005, (-3, 2, 20))])
def test_lorenz_has_its_textbook_delay_and_dimension(step, start):
    found = choose_embedding(integrate(lorenz, start, step, 11_000)[1000:, 0])
    assert found.dimension == 3
    assert 0.15 <= found.delay * step <= 0.18


def test_embed_command(cli, tmp_path):
    done = cli("embed", "lorenz", "--json")
    assert (done.json["delay"], done.json["dimension"]) == (8, 3)  # the rows are 0.02 apart
    assert (tmp_path / "chaosrtl-out/plots/lorenz/phase_space.png").is_file()
    with pytest.raises(ChaosError, match="must be under 96"):
        choose_embedding(load_task("lorenz").values, 96, delay=32, dimension=4)


@pytest.fixture
def attraos(tmp_path):
    """Random weights with a memory that matters, which needs no training."""
    rng = np.random.default_rng(0)
    arrays = initial_arrays(3, 8, 4, 5, rng)
    arrays |= {name: rng.normal(size=arrays[name].shape) / 2 for name in ("head", "evolution", "step_bias")}
    arrays |= {"windows": rng.normal(size=(20, 12)), "targets": rng.normal(size=(20, 5))}
    arrays |= {name: np.array(v) for name, v in {"delay": 2, "dimension": 2, "patch": 4, "series_name": "x"}.items()}
    Model("diag_mul,scan", arrays).save(tmp_path / "net.npz")
    return tmp_path / "net.npz"


def test_a_model_runs_its_activations_through_both_kernels(attraos, tmp_path):
    records = regress(attraos, sim="verilator", only=["data"], out=tmp_path)
    assert [(r.unit, r.status, r.tests["data"]) for r in records] == [
        ("net.diag_mul", "passed", 3 * 20 * 3 * 8),
        ("net.scan", "passed", 20 * 8 * 4),
    ]
    for record in records:
        assert 0 < record.metrics["forecast_error"] < 2e-3
        assert record.metrics["mse"] == pytest.approx(record.metrics["float_mse"], rel=1e-3)
    with pytest.raises(ChaosError, match="--unit can be diag_mul, scan"):
        regress(attraos, unit="tanh", out=tmp_path)
    with pytest.raises(ChaosError, match="form=parallel"):
        regress(attraos, unit="scan", config=Config(parameters={"form": "serial"}), out=tmp_path)


def test_a_sweep_shows_the_forecast_error_falling(attraos, tmp_path):
    results = sweep(attraos, bits=[3, 8, 13], rtl=False, out=tmp_path).results
    assert [r.overflows for r in results] == [0] * 6
    for errors in np.reshape([r.metrics["forecast_error"] for r in results], (2, 3)):
        assert errors[0] > 8 * errors[1] > 64 * errors[2]
