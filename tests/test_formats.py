"""Format names, derived formats, and constants that do not fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import ends, formats, real

from chaosrtl.golden.config import Config
from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.formats import Format, Rounding, index_format
from chaosrtl.golden.precision import Precision

Q = Format.parse


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Q3.16", " q3.16 ", "1.2.16", "fxp-s19/16", "ap_fixed<19,3>", "ap_fixed<19, 3>"], Format(19, 16)),
        (["UQ3.16", "0.3.16", "fxp-u19/16", "ap_ufixed<19,3>"], Format(19, 16, signed=False)),
        (["1.1.30", "Q2.30"], Format(32, 30)),
        (["ap_int<8>", "Q8.0"], Format(8, 0)),
        (["ap_uint<8>", "UQ8.0"], Format(8, 0, signed=False)),
        (["Q-2.10", "ap_fixed<8,-2>"], Format(8, 10)),
    ],
)
def test_spellings(names, expected):
    assert {Q(name) for name in names} == {expected}


@pytest.mark.parametrize("name", ["", "Q3", "Q3.", "Q3.-1", "3.16", "2.1.30", "Q3.16x", "fxp-19/16", "float"])
def test_an_unreadable_name_is_quoted(name):
    with pytest.raises(ChaosError, match=f"cannot read the format '{name}'"):
        Q(name)


@pytest.mark.parametrize("name", ["Q0.0", "Q-5.3", "Q4097.0", "Q1.1001", "ap_fixed<8,9>", "ap_int<0>"])
def test_impossible_sizes(name):
    with pytest.raises(ChaosError, match="a format needs"):
        Q(name)


@given(formats(1, 200))
def test_name_range_and_dtype(fmt):
    assert Q(str(fmt)) == fmt
    assert (fmt.min_raw, fmt.max_raw) == ends(fmt)
    assert (fmt.dtype == "int64") == (fmt.width <= (64 if fmt.signed else 63))


def test_display():
    assert Q("1.1.2").describe() == "Q2.2 (4 bits, -2 to 1.75)"
    assert Q("Q3.16").hex(-1) == "0x7ffff"
    assert "-inf to inf" in Q("Q4096.0").describe()
    assert [index_format(n).width for n in (1, 2, 3, 4, 5, 256, 257)] == [1, 1, 2, 2, 3, 8, 9]


@given(st.floats(-1e6, 0), st.floats(0, 1e6), st.integers(1, 30))
def test_covering_is_the_narrowest(low, high, frac):
    def holds(fmt):
        return real(fmt.min_raw, fmt) <= low and high <= real(fmt.max_raw, fmt)

    fmt = Format.covering(low, high, frac)
    assert holds(fmt)
    assert fmt.int_bits == 1 or not holds(Format(fmt.width - 1, frac))


@given(st.lists(formats(2, 70), min_size=1, max_size=3))
def test_union_is_the_narrowest(parts):
    def holds(fmt):
        low, high = (real(end, fmt) for end in ends(fmt))
        return all(low <= real(end, part) <= high for part in parts for end in ends(part))

    union = Format.union(*parts)
    assert union.frac == max(part.frac for part in parts)
    assert holds(union)
    assert not holds(Format(union.width - 1, union.frac))


def test_a_weight_that_does_not_fit_is_named():
    weights = np.array([[0.5, 1.0], [-7.1, 4.5]])
    with pytest.raises(ChaosError, match=r"w_out\[1, 0\] = -7.1 does not fit Q3.16.*needs Q4.16"):
        Precision(Q("Q3.16"), forced={"w_out": Q("Q3.16")}).tensor("w_out", weights)
    assert Precision(Q("Q3.16")).tensor("w_out", weights)[0].format == Q("Q4.16")


def test_weights_round_to_nearest_under_any_rounding():
    raw = Precision(Q("Q3.2"), Rounding.FLOOR).tensor("w", np.array([0.24, -0.01, 0.125, 0.375]))[1]
    assert raw.tolist() == [1, 0, 0, 2]


@pytest.mark.parametrize("name", ["UQ3.16", "Q0.8", "Q1.0", "Q35.30"])
def test_models_refuse_formats_that_the_cores_cannot_carry(name):
    with pytest.raises(ChaosError, match=f"'in' would be {name}"):
        Precision(Q(name)).port("in")


def test_a_configuration_over_another():
    under = Config(format="1.1.30", frac_bits=9, formats={"h1": "Q3.9"}, group_bits={"state": 7})
    assert Config(formats={"h2": "ap_int<8>"}).over(under).formats == {"h1": "Q3.9", "h2": "Q8.0"}
    assert Config().over(under) == under
    assert Config(format="Q3.16").over(under) == Config(format="Q3.16", formats={"h1": "Q3.9"})
