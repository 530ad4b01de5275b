"""The fixed MLP and ESN against plain statements, their float twins and their bounds; and orbit measures."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import Datapath, escapes, overflows, roundings, vectors

from chaosrtl.golden import sparse
from chaosrtl.golden.activations import ACTIVATIONS
from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.esn import Esn, fixed_esn
from chaosrtl.golden.fixed import quantise, to_real
from chaosrtl.golden.formats import Format
from chaosrtl.golden.mlp import Mlp, loop_inputs, published
from chaosrtl.golden.mlp_fixed import fixed_mlp
from chaosrtl.golden.orbits import lyapunov, period, steps_together
from chaosrtl.golden.precision import Precision
from chaosrtl.golden.rounding import Probe
from chaosrtl.golden.tanh import float_published

Q = Format.parse
STEPS = 8
START = np.array([0.1, 0.1, 0.1])
LYAPUNOV = {"lorenz": 0.065, "chen": 0.097, "rossler": 0.0083}
# Each tanh degree and limb count compiles a kernel, so the widths come in a few families.
narrow = st.builds(lambda whole, frac: Format(whole + frac, frac), st.integers(1, 4), st.integers(1, 7))
generators = st.integers(0, 2**32).map(np.random.default_rng)
flags = st.lists(st.integers(0, 1), min_size=STEPS, max_size=STEPS)


def random_mlp(rng, sizes, activations, scale=1.0):
    weights = tuple(scale * rng.uniform(-1, 1, shape) for shape in itertools.pairwise(sizes))
    return Mlp(weights, tuple(rng.uniform(-1, 1, n) for n in sizes[1:]), tuple(activations))


def random_esn(rng, size, scale=1.0, leak=0.3):
    w_res = scale * rng.uniform(-1, 1, (size, size)) * (rng.random((size, size)) < 0.6)
    return Esn(scale * rng.uniform(-1, 1, size), w_res, rng.uniform(-1, 1, size + 1), leak)


@st.composite
def precisions(draw, nodes):
    if draw(st.integers(0, 3)) == 0:
        return Precision(Q("Q3.16"), draw(roundings), draw(overflows))
    groups = st.dictionaries(st.sampled_from(["weights", "state", "activations"]), st.integers(1, 7))
    forced = st.dictionaries(st.sampled_from(nodes), narrow)
    return Precision(draw(narrow), draw(roundings), draw(overflows), draw(forced), draw(groups))


@st.composite
def mlps(draw):
    rng, activations = draw(generators), draw(st.lists(st.sampled_from(ACTIVATIONS), min_size=1, max_size=3))
    sizes = [draw(st.integers(1, 4)) for _ in range(len(activations) + 1)]
    mlp = random_mlp(rng, sizes, activations, draw(st.sampled_from([0.3, 1, 3])))
    precision = draw(precisions(["h1", "h2", "pre"]))
    return mlp, precision, fixed_mlp(mlp, precision, rng.uniform(-1, 1, (50, sizes[0])))


@st.composite
def esns(draw):
    scale, leak = draw(st.sampled_from([0.3, 1, 3])), draw(st.sampled_from([0.3, 0.77, 1.0]))
    esn = random_esn(draw(generators), draw(st.integers(1, 4)), scale, leak)
    precision = draw(precisions(["pre", "act", "state"]))
    return esn, precision, fixed_esn(esn, precision, draw(st.booleans()))


def corners(fmt, length):
    """Every pattern of the two ends, so that one lines up with the signs of any row of weights."""
    return np.array(list(itertools.product((fmt.min_raw, fmt.max_raw), repeat=length)))


def check_mlp(data, mlp, precision, fixed):
    rows = [data.draw(vectors(precision.base, mlp.sizes[0])) for _ in range(STEPS)]
    feedback, orbits, cut = data.draw(flags), data.draw(st.integers(1, 3)), data.draw(st.integers(0, STEPS))
    oracle, probe = Datapath(precision.rounding, precision.overflow), Probe()
    x, fed = np.array(rows), np.array(feedback)
    end, whole = fixed.run(fixed.rest(orbits), x, fed, probe)
    assert whole.tolist() == oracle.mlp(mlp, fixed, rows, feedback, orbits)
    assert probe.tallies == oracle.tallies
    middle, first = fixed.run(fixed.rest(orbits), x[:cut], fed[:cut])
    fixed.run(middle, x, fed)  # must leave `middle` as it was
    last, second = fixed.run(middle, x[cut:], fed[cut:])
    assert (np.r_[first, second].tolist(), last.tolist()) == (whole.tolist(), end.tolist())
    fixed(corners(precision.base, mlp.sizes[0]), probe)
    assert not escapes(probe, fixed.nodes)


def check_esn(data, esn, precision, fixed):
    steps = data.draw(vectors(precision.base, STEPS)), data.draw(flags), data.draw(flags)
    oracle, probe, columns = Datapath(precision.rounding, precision.overflow), Probe(), np.array(steps)
    whole = fixed.run(fixed.rest(), *columns, probe)[1]
    assert whole.tolist() == oracle.esn(esn, fixed, *steps)
    assert probe.tallies == oracle.tallies
    cut = data.draw(st.integers(0, STEPS))
    middle, first = fixed.run(fixed.rest(), *(column[:cut] for column in columns))
    fixed.run(middle, *columns)  # must leave `middle` as it was
    assert np.r_[first, fixed.run(middle, *(column[cut:] for column in columns))[1]].tolist() == whole.tolist()
    for hold in (1, 20):
        fixed(corners(precision.base, 5).ravel().repeat(hold), probe)
    assert not escapes(probe, fixed.nodes.values())


@given(st.data(), mlps())
def test_mlp_equals_its_statement_and_keeps_its_bounds(data, case):
    check_mlp(data, *case)


@given(st.data(), st.sampled_from(list(LYAPUNOV)), st.booleans(), roundings, overflows)
def test_published_mlps_in_1_1_30(data, system, force, rounding, overflow):
    mlp, fmt = published(system), Q("1.1.30")
    precision = Precision(fmt, rounding, overflow, {"h1": fmt, "h2": fmt} if force else {})
    check_mlp(data, mlp, precision, fixed_mlp(mlp, precision, mlp.orbit(START, 200)))


@given(st.data(), esns())
def test_esn_equals_its_statement_and_keeps_its_bounds(data, case):
    check_esn(data, *case)


@given(st.data(), generators, roundings, overflows)
def test_esn_with_sums_past_64_bits(data, rng, rounding, overflow):
    esn, groups = random_esn(rng, 3), {"activations": 16, "weights": 34, "state": 33}
    precision = Precision(Q("Q3.30"), rounding, overflow, group_frac=groups)
    check_esn(data, esn, precision, fixed_esn(esn, precision))


@given(esns())
def test_esn_bounds_hold_from_the_most_extreme_states(case):
    _, precision, fixed = case
    probe, never = Probe(), np.zeros(1, np.int64)
    for neurons in itertools.product(fixed.nodes["state"].fitted, repeat=fixed.size):
        for u in corners(precision.base, 1):
            fixed.run(fixed.rest()._replace(neurons=np.array(neurons)), u, never, never, probe)
    assert not escapes(probe, fixed.nodes.values())
    assert not any(probe.overflows[node] for node in ("pre", "act", "state") if node not in precision.forced)


@pytest.mark.parametrize("system", LYAPUNOV)
def test_published_mlps_track_float_without_overflow(system):
    mlp, fmt, probe = published(system), Q("1.1.30"), Probe()
    x = mlp.orbit(START, 2000)
    y = fixed_mlp(mlp, Precision(fmt), x)(quantise(x, fmt), probe)
    assert np.abs(to_real(y, fmt) - mlp(x)).max() < 1e-7
    assert not any(probe.overflows.values())


def test_lorenz_overflows_where_1_1_30_is_forced():
    mlp, fmt, probe = published("lorenz"), Q("1.1.30"), Probe()
    x = mlp.orbit(START, 2000)
    fixed_mlp(mlp, Precision(fmt, forced={"h1": fmt, "h2": fmt}), x)(quantise(x, fmt), probe)
    assert probe.overflows["h1"] + probe.overflows["h2"] > 1000


@pytest.mark.parametrize("activations", list(itertools.product(ACTIVATIONS, repeat=2)))
def test_a_windowed_mlp_tracks_float(activations):
    rng, fmt = np.random.default_rng(1), Q("Q3.16")
    mlp, x = random_mlp(rng, (5, 4, 2), activations, 0.4), rng.uniform(-1, 1, (200, 5))
    fixed, orbit = fixed_mlp(mlp, Precision(fmt), x), mlp.orbit(x[0], 20)
    assert np.allclose(mlp(loop_inputs(x[0], orbit)), orbit, atol=1e-12)
    assert np.abs(to_real(fixed(quantise(x, fmt)), fmt) - mlp(x)).max() < 8 * fmt.lsb
    assert np.abs(to_real(fixed.orbit(x[0], 20), fmt) - orbit).max() < 20 * fmt.lsb


def test_a_tanh_layer_after_large_activations_does_not_overflow():
    weights = (np.full((1, 1), 8.0),) * 3
    mlp, fmt, probe = Mlp(weights, (np.zeros(1),) * 3, ("relu", "relu", "tanh")), Q("Q2.16"), Probe()
    x = np.linspace(-1, 1, 101)[:, None]
    fixed_mlp(mlp, Precision(fmt), x)(quantise(x, fmt), probe)
    assert not any(probe.overflows.values())


@pytest.mark.parametrize("activation", [np.tanh, float_published])
def test_esn_tracks_float_streaming_and_free_running(activation):
    rng, fmt = np.random.default_rng(2), Q("Q3.16")
    esn, u = random_esn(rng, 8, 0.3), rng.uniform(0.5, 1, 5000)
    fixed, free = fixed_esn(esn, Precision(fmt), activation is float_published), np.repeat([0, 1], [5000, 3])
    y = fixed.run(fixed.rest(), quantise(np.r_[u, 0, 0, 0], fmt), 0 * free, free)[1]
    error = np.abs(to_real(y, fmt) - np.r_[esn(u, activation), esn.free_run(u, 3, activation)])
    # The published polynomial jumps at zero, so one LSB there can cost a rare large error.
    assert (error.max() if activation is np.tanh else np.median(error)) < 20 * fmt.lsb


@pytest.mark.parametrize(
    ("node", "message"),
    [("out", "share one format"), ("act", "'act' cannot differ"), ("pre1", "force 'pre'"), ("W2", r"W2\[")],
)
def test_mlp_refuses_formats_that_it_cannot_honour(node, message):
    mlp = random_mlp(np.random.default_rng(0), (2, 3, 2), ("tanh", "linear"), 3)
    with pytest.raises(ChaosError, match=message):
        fixed_mlp(mlp, Precision(Q("Q3.16"), forced={node: Q("Q1.9")}), np.zeros((1, 2)))


@pytest.mark.parametrize(("node", "message"), [("out", "share one format"), ("w_res", r"w_res\["), ("leak", "leak")])
def test_esn_refuses_formats_that_it_cannot_honour(node, message):
    with pytest.raises(ChaosError, match=message):
        fixed_esn(random_esn(np.random.default_rng(0), 4, 3, 1.0), Precision(Q("Q3.16"), forced={node: Q("Q1.9")}))


@pytest.mark.parametrize("system", LYAPUNOV)
def test_lyapunov_exponents_of_the_published_mlps(system):
    mlp = published(system)
    assert lyapunov(mlp, mlp.orbit(START, 51_000)[1000:]) == pytest.approx(LYAPUNOV[system], rel=0.15)


def test_lyapunov_of_a_linear_recurrence_and_of_a_dead_network():
    fibonacci = Mlp((np.ones((2, 1)),), (np.zeros(1),), ("linear",))
    assert lyapunov(fibonacci, np.zeros((1001, 2))) == pytest.approx(np.log((1 + 5**0.5) / 2), abs=1e-3)
    assert lyapunov(Mlp((np.ones((1, 1)),), (np.zeros(1),), ("relu",)), -np.ones((9, 1))) is None


def brute_force_period(fixed, start, steps):
    seen, raw = {}, quantise(start, fixed.formats[0])
    for n, state in enumerate(map(tuple, loop_inputs(raw, fixed.orbit(start, steps)).tolist())):
        if seen.setdefault(state, n) != n:
            return n - seen[state]
    raise AssertionError("the orbit never repeated")


@pytest.mark.parametrize("system", LYAPUNOV)
@pytest.mark.parametrize("frac", [4, 8, 12])
def test_period_against_brute_force(system, frac):
    mlp = published(system)
    fixed = fixed_mlp(mlp, Precision(Format(2 + frac, frac)), mlp.orbit(START, 500))
    assert period(fixed, START, 10**6) == brute_force_period(fixed, START, 50_000)


def test_period_of_a_window_longer_than_a_chunk():
    """Fibonacci numbers modulo 2**15 repeat after 3 * 2**14 steps."""
    mlp, start = Mlp((np.ones((2, 1)),), (np.zeros(1),), ("linear",)), np.array([0.0, 1.0])
    fixed = fixed_mlp(mlp, Precision(Q("Q15.0"), overflow="wrap"), start[None])
    assert period(fixed, start, 10**6) == brute_force_period(fixed, start, 50_000) == 3 * 2**14
    assert period(fixed, start, 1000) is None


def test_steps_together():
    a = np.zeros((4, 2))
    assert steps_together(a, a + 0.09) is None
    assert steps_together(a, np.array([[0, 0], [0, 0.05], [0, -0.2], [0, 0]])) == 2
    assert steps_together(a, a + np.nan) == 0


@given(generators, st.sampled_from([3, 16, 29, 30, 32, 34]), roundings, overflows, st.integers(1, 5))
def test_a_batch_equals_its_rows_one_by_one(rng, frac, rounding, overflow, orbits):
    activations = ["relu", "tanh" if frac == 16 else "linear", "linear"]
    mlp, fmt = random_mlp(rng, [3, 9, 4, 2], activations, 1.5), Format(frac + 2, frac)
    fixed = fixed_mlp(mlp, Precision(fmt, rounding, overflow), rng.uniform(-1, 1, (50, 3)))
    assert fixed._layers or frac > 30
    # Values with few bits set put sums on ties.
    x = rng.integers(fmt.min_raw, fmt.max_raw + 1, (300, 3)) >> (shift := rng.integers(0, frac + 1, (300, 1))) << shift
    never, together, apart, state = np.zeros(300, np.int64), Probe(), Probe(), fixed.rest(orbits)
    end, whole = fixed.run(state, x, never, together)
    for at in range(0, 300, 20):
        state, part = fixed.run(state, x[at : at + 20], never[:20], apart)
        assert np.array_equal(part, whole[at : at + 20])
    assert (together.tallies, end.tolist()) == (apart.tallies, state.tolist())


@pytest.mark.parametrize(("size", "density"), [(15, 1), (33, 0), (100, 0.1), (257, 0.02)])
def test_tiles_and_rows_give_one_result(size, density, monkeypatch):
    if not sparse.tiles_suit(20, 20, size):
        pytest.skip("tiles need AVX-512")
    rng = np.random.default_rng(size)
    w_res = rng.uniform(-1, 1, (size, size)) * (rng.random((size, size)) < density)
    esn, u = (
        Esn(rng.uniform(-1, 1, size), w_res, rng.uniform(-0.1, 0.1, size + 1), 0.8),
        rng.integers(-(2**18), 2**18, 50),
    )
    tiled = fixed_esn(esn, Precision(Q("Q3.16")))(u)
    monkeypatch.setattr(sparse, "_has_wide_permutes", lambda: False)
    assert np.array_equal(fixed_esn(esn, Precision(Q("Q3.16")))(u), tiled)
