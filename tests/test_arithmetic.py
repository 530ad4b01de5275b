"""Rounding, dot and matrix-vector products against unbounded integers and fxpmath."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from fxpmath import Fxp
from hypothesis import given
from hypothesis import strategies as st
from oracles import Datapath, ends, formats, inner, overflows, raws, real, roundings, vectors

from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.fixed import from_fxp, quantise, requantise, to_fxp, to_real
from chaosrtl.golden.formats import Format, Overflow, Rounding
from chaosrtl.golden.linear import dot, matvec
from chaosrtl.golden.rounding import Probe

MODES = list(itertools.product(Rounding, Overflow))
FXP_ROUNDING = {Rounding.FLOOR: "floor", Rounding.TOWARD_ZERO: "trunc", Rounding.HALF_EVEN: "around"}
any_format = formats(1, 64) | formats(60, 66) | formats(65, 130)


def check_requantise(values, source, out, rounding, overflow):
    oracle, probe = Datapath(rounding, overflow), Probe()
    result = requantise(np.array(values, source.dtype), source.frac, out, rounding, overflow, probe)
    assert result.tolist() == [oracle.fit(real(v, source), out) for v in values]
    assert result.dtype == out.dtype
    assert probe.overflows == {"out": oracle.tallies["out"][2]}


def check_matvec(w, x, fmts, rounding, overflow):
    oracle, probe, scale = Datapath(rounding, overflow), Probe(), 2 ** (fmts[0].frac + fmts[1].frac)
    result = matvec(np.array(w, fmts[0].dtype), np.array(x, fmts[1].dtype), fmts, rounding, overflow, probe)
    assert result.tolist() == [[oracle.fit(Fraction(inner(row, v), scale), fmts[2]) for row in w] for v in x]
    assert probe.overflows == {"out": oracle.tallies["out"][2]}


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("floor", [-3, -2, -1, -1, 0, 0, 1, 2]),
        ("toward_zero", [-2, -1, 0, 0, 0, 0, 1, 2]),
        ("half_up", [-2, -1, 0, 0, 1, 1, 2, 3]),
        ("half_even", [-2, -2, 0, 0, 0, 1, 2, 2]),
    ],
)
def test_rounding_by_example(rounding, expected):
    assert requantise([-10, -6, -2, -1, 2, 3, 6, 10], 2, Format(8), rounding).tolist() == expected


@given(st.data(), any_format, any_format, roundings, overflows)
def test_requantise(data, source, out, rounding, overflow):
    check_requantise(data.draw(vectors(source, 6)), source, out, rounding, overflow)


@pytest.mark.parametrize(("rounding", "overflow"), MODES)
def test_requantise_around_ties_and_ends_at_every_width(rounding, overflow):
    for width, signed, drop in itertools.product(range(1, 67), (True, False), (0, 1, 5, 63)):
        out, source, half = Format(width, 0, signed), Format(64, drop), 2**drop // 2
        wholes, nudges = (*ends(out), -2, -1, 0, 1), (-half - 1, -half, 0, half - 1, half, half + 1)
        values = [v for whole in wholes for n in nudges if -(2**63) <= (v := whole * 2**drop + n) < 2**63]
        check_requantise([*values, *ends(source)], source, out, rounding, overflow)


@pytest.mark.parametrize("values", [[2**63 + 1, -1], [2**64 - 1], [2**200, -(2**200)], []])
def test_requantise_takes_lists_of_any_size(values):
    assert requantise(values, 0, Format(256)).tolist() == values


@pytest.mark.parametrize(("rounding", "overflow"), MODES)
def test_matvec_at_every_width(rounding, overflow):
    """Rows of the most negative value give the largest sum, where too few limbs would show."""
    rng = random.Random(0)
    for width, signed, length in itertools.product(range(1, 67), (True, False), (1, 4, 7)):
        fmt = Format(width, width // 2, signed)
        low, high = ends(fmt)
        rows = [[low] * length, [high] * length, [rng.randint(low, high) for _ in range(length)]]
        for out in (fmt, Format(64, max(width - 3, 0))):
            check_matvec(rows, rows, (fmt, fmt, out), rounding, overflow)


@given(st.data(), st.tuples(any_format, any_format, any_format), st.integers(1, 6), roundings, overflows)
def test_matvec(data, fmts, length, rounding, overflow):
    w, x = (data.draw(st.lists(vectors(fmt, length), min_size=1, max_size=3)) for fmt in fmts[:2])
    check_matvec(w, x, fmts, rounding, overflow)


@given(st.data(), st.tuples(any_format, any_format, any_format), st.integers(1, 6), roundings, overflows)
def test_dot(data, fmts, length, rounding, overflow):
    a, b = ([data.draw(vectors(fmt, length)) for _ in range(2)] for fmt in fmts[:2])
    oracle, probe, scale = Datapath(rounding, overflow), Probe(), 2 ** (fmts[0].frac + fmts[1].frac)
    result = dot(np.array(a, fmts[0].dtype), np.array(b, fmts[1].dtype), fmts, rounding, overflow, probe)
    assert result.tolist() == [oracle.fit(Fraction(s, scale), fmts[2]) for s in map(inner, a, b)]
    assert probe.overflows == {"out": oracle.tallies["out"][2]}


def test_matvec_refuses_shapes_that_do_not_match():
    with pytest.raises(ValueError, match="cannot multiply"):
        matvec(np.ones((2, 3), np.int64), np.ones((1, 4), np.int64), (Format(8),) * 3)


@given(st.floats(-9, 9) | st.floats(allow_nan=False, allow_infinity=False), any_format)
def test_quantise_is_nearest_and_saturates(value, fmt):
    oracle, probe = Datapath("half_even"), Probe()
    assert quantise([value], fmt, probe).tolist() == [oracle.fit(Fraction(value), fmt)]
    assert probe.overflows == {"in": oracle.tallies["out"][2]}


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_quantise_refuses_what_is_not_finite(value):
    with pytest.raises(ChaosError, match="'u' holds a value"):
        quantise([0, value], Format(8), node="u")


def by_fxpmath(value, out, rounding, overflow):
    """fxpmath has no half up, so that one is half an LSB and then floor."""
    if rounding == Rounding.HALF_UP and value.n_frac > out.frac:
        value = value + Fxp(1, signed=True, n_word=2, n_frac=out.frac + 1, raw=True)
    mode = FXP_ROUNDING.get(rounding, "floor")
    return int(Fxp(value, out.signed, out.width, out.frac, rounding=mode, overflow=str(overflow)).val)


@given(st.data(), formats(2, 26), formats(2, 26), roundings, overflows)
def test_requantise_against_fxpmath(data, source, out, rounding, overflow):
    raw = data.draw(raws(source))
    expected = by_fxpmath(to_fxp(raw, source), out, rounding, overflow)
    assert requantise([raw], source.frac, out, rounding, overflow).tolist() == [expected]


@given(st.data(), st.tuples(*[formats(2, 26, signed=True)] * 3), roundings, overflows)
def test_products_against_fxpmath(data, fmts, rounding, overflow):
    a, b = (np.array([data.draw(vectors(fmt, 2))]) for fmt in fmts[:2])
    expected = by_fxpmath(to_fxp(a[0], fmts[0]).dot(to_fxp(b[0], fmts[1])), fmts[2], rounding, overflow)
    assert dot(a, b, fmts, rounding, overflow).tolist() == [expected]
    assert matvec(a, b, fmts, rounding, overflow).tolist() == [[expected]]


@given(st.data(), formats(2, 52), formats(2, 64))
def test_fxp_is_accepted_and_returned(data, fmt, other):
    values = data.draw(vectors(fmt, 3))
    fxp = to_fxp(values, fmt)
    assert isinstance(fxp, Fxp)
    assert fxp.get_val().tolist() == to_real(values, fmt).tolist() == [real(v, fmt) for v in values]
    raw, found = from_fxp(fxp)
    assert (raw.tolist(), found) == (values, fmt)
    assert quantise(fxp, other).tolist() == [Datapath("half_even").fit(real(v, fmt), other) for v in values]
