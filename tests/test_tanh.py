"""The fixed tanh against a plain Horner, the true tanh, and its own bounds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import Datapath, escapes, overflows, roundings, vectors

from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.formats import Format, Rounding
from chaosrtl.golden.precision import Precision
from chaosrtl.golden.rounding import Probe
from chaosrtl.golden.tanh import fixed_tanh, float_published

Q = Format.parse
ODD_PAIRS = [
    *(("Q1.1", "Q2.1"), ("Q1.7", "Q1.7"), ("Q1.15", "Q2.15"), ("Q1.4", "Q2.20"), ("Q2.0", "Q2.12")),
    *(("Q2.14", "Q1.15"), ("Q2.30", "Q2.30"), ("Q2.20", "Q2.3"), ("Q6.0", "Q2.16"), ("Q6.2", "Q2.24")),
    *(("Q6.10", "Q6.10"), ("Q6.26", "Q1.7"), ("Q6.16", "Q2.0"), ("Q48.16", "Q2.16"), ("Q6.40", "Q2.40")),
]


def inputs(tanh):
    """Every input of a narrow format. Of a wide one, its ends, a spread, and both sides of each joint."""
    fmt, table = tanh.source, tanh.table
    if fmt.width <= 17:
        return np.arange(fmt.min_raw, fmt.max_raw + 1)
    joints = np.arange(table.coefficients.shape[1] + 1) << table.offset_bits
    x = np.r_[joints, joints - 1, joints + 1, np.random.default_rng(0).integers(0, 2 * table.limit, 50_000)]
    return np.clip(np.r_[x, -x, fmt.min_raw, fmt.max_raw], fmt.min_raw, fmt.max_raw)


def worst_error(source, out, rounding=Rounding.HALF_UP, published=False):
    tanh, probe = fixed_tanh(Precision(out, rounding), source, published=published, default=out), Probe()
    x = inputs(tanh)
    y = tanh(x, probe)
    assert not escapes(probe, [tanh.node])
    return np.abs(y * out.lsb - np.tanh(x * source.lsb)).max()


@pytest.mark.parametrize("frac", range(1, 31))
def test_within_one_lsb(frac):
    fmt = Format(3 + frac, frac)
    assert worst_error(fmt, fmt) <= fmt.lsb


@pytest.mark.parametrize(("source", "out"), ODD_PAIRS)
@pytest.mark.parametrize("rounding", Rounding)
def test_odd_formats(source, out, rounding):
    allowed = 1 if rounding in (Rounding.HALF_UP, Rounding.HALF_EVEN) else 1.5
    assert worst_error(Q(source), Q(out), rounding) <= allowed * Q(out).lsb


def test_the_published_polynomial_errs_by_0_029():
    assert worst_error(Q("Q3.16"), Q("Q3.16"), published=True) == pytest.approx(0.0291, abs=1e-4)
    tanh = fixed_tanh(Precision(Q("Q5.16")), Q("Q5.16"), published=True)
    x = inputs(tanh)
    assert np.abs(tanh(x) / 2**16 - float_published(x / 2**16)).max() < 2 / 2**16


@given(st.data(), st.sampled_from([1, 2, 3, 6]), st.integers(1, 30), st.booleans(), roundings, overflows)
def test_equals_a_plain_horner_and_keeps_its_bounds(data, int_bits, frac, published, rounding, overflow):
    source, out_frac = Format(int_bits + frac, frac), max(frac + data.draw(st.integers(-3, 2)), 1)
    forced = data.draw(st.sampled_from([{}, {"out": Format(1 + out_frac, out_frac)}]))
    precision = Precision(Format(3 + out_frac, out_frac), rounding, overflow, forced)
    tanh, oracle, probe = (fixed_tanh(precision, source, published=published), Datapath(rounding, overflow), Probe())
    x = data.draw(vectors(source, 4)) + np.random.default_rng(frac).choice(inputs(tanh), 100).tolist()
    assert tanh(np.array(x), probe).tolist() == [oracle.tanh(tanh, v) for v in x]
    assert probe.tallies == oracle.tallies
    for value in x:
        for total, width in zip(oracle.horner(tanh, value), tanh.widths[::-1], strict=True):
            assert -(2 ** (width - 1)) <= total < 2 ** (width - 1)
    tanh(inputs(tanh), probe)
    assert not escapes(probe, [tanh.node])
    assert forced or probe.overflows == {"out": 0}


def test_too_many_fractional_bits():
    with pytest.raises(ChaosError, match="at most 40 fractional bits, not 41"):
        fixed_tanh(Precision(Q("Q3.41")), Q("Q3.16"))
