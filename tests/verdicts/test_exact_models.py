"""A user's model computes exactly, however it is written, and is refused where it cannot."""

import numpy as np
import pytest
from designs import only, valid_stage
from hypothesis import given
from hypothesis import strategies as st

from chaosrtl.golden import ChaosError, Probe
from chaosrtl.golden.exact import Exact
from chaosrtl.tb import build, resolve

A, B = [-(2**39), 2**39 - 1, 12345], [-(2**39), 2**39 - 7, -3]
PORTS = {"inputs": '{ a = "Q8.32", b = "Q8.32" }', "outputs": '{ y = "Q16.32" }'}


@pytest.fixture
def outputs(core):
    def of(body, prelude=""):
        model = f"{prelude}\ndef f(a, b):\n" + "\n".join(f"    {line}" for line in body.split("; "))
        unit = build(resolve([core("", model, **PORTS)])[0])
        return unit.model(None, {"a": np.array(A), "b": np.array(B)}, Probe())[1]["y"].tolist()

    return of


@pytest.mark.parametrize(
    "body",
    [
        "return (a * b) >> 32",
        "return np.multiply(a, b) // 2**32",
        "return np.asarray(a, dtype=np.int64) * np.array(b).astype(np.int64) >> 32",
        "return np.int64(a) * np.int64(b) >> 32",
        "return np.array(a.tolist()) * np.array(b.tolist()) >> 32",
        "from numpy import asarray; return asarray(a) * asarray(b) >> 32",
        "total = np.zeros(3, np.int64); total += a * b; return total >> 32",
        "a *= b; return a >> 32",
        "return (a[:, None] * b[:, None]).sum(axis=1) >> 32",
        "return np.einsum('n,n->n', a, b) >> 32",
        "return np.diag(np.outer(a, b)) >> 32",
        "return np.diag(a) @ b >> 32",
        "return np.diag(a).dot(b) >> 32",
        "return [np.convolve(a[n : n + 1], b[n : n + 1])[0] >> 32 for n in range(3)]",
        "from scipy.signal import convolve as c; return [c(a[[n]], b[[n]])[0] >> 32 for n in range(3)]",
        "return np.prod(np.stack([a, b]), axis=0) >> 32",
        "return ((a + b) ** 2 - (a - b) ** 2) >> 34",
        "return ((a << 40) >> 40) * b >> 32",
        "return [x * w >> 32 for x, w in zip(a, b)]",
        "return [((a[n] << 40) >> 40) * b[n] >> 32 for n in range(3)]",
        "return np.where(a != 1, a * b, 0) >> 32",
        "return np.clip(a * b, -(2**90), 2**90) >> 32",
        "return (a * b & (1 << 100) - 1 ^ 1 << 99) - (1 << 99) >> 32",
        "return np.arange(2)[(a * b >> 70) & 0] + (a * b >> 32)",
        "return a.astype(object) * b >> 32",
        "return requantise(a * b, 64, Format(48, 32), 'floor')",
        "return requantise(a, 0, Format(41)) * requantise(b, 0, Format(41)) >> 32",
    ],
)
def test_products_past_64_bits(outputs, body):
    expected = [a * b >> 32 for a, b in zip(A, B, strict=True)]
    assert outputs(body, "from chaosrtl.golden import Format, requantise") == expected


def test_a_helper_module_and_its_constants_are_exact_too(outputs, tmp_path):
    (tmp_path / "helper.py").write_text("import numpy as np\nK = np.array([2**39] * 3)\ng = lambda: K * K >> 32")
    assert outputs("import helper; return helper.g()") == [2**46] * 3


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return (a & 255).astype(np.uint8) + np.uint8(200)", [200, 199, 1]),
        ("return [(x & 255).astype(np.uint8) + np.uint8(200) for x in a]", [200, 199, 1]),
        ("return [(np.array([100], np.int8) * x)[0] >> 32 for x in a]", [-12800, 12799, 0]),
        ("return (a * b).astype(np.uint8)", [0, 7, 85]),
        ("return [1 if ~(x > 0) else 2 for x in a]", [1, 2, 2]),
        ("return np.floor(np.tanh(a / 2**32) * 4)", [-4, 4, 0]),
        ("import numba; return numba.njit(lambda v: np.sign(v))(a)", [-1, 1, 1]),
        ("from fxpmath import Fxp; return Fxp(a >> 32, True, 16, 0, raw=True).val", [-128, 127, 0]),
    ],
)
def test_what_numpy_did_right_is_unchanged(outputs, body, expected):
    assert outputs(body) == expected


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("y = np.zeros(3, np.int64); y[:] = a * b; return y >> 32", "at line 5: a value does not fit int64"),
        ("return (a * b).astype(np.int64) >> 32", "a value does not fit int64"),
        ("return [np.int64(x) * np.int64(w) >> 32 for x, w in zip(a, b)]", "overflows a numpy int64 scalar"),
    ],
)
def test_a_value_that_is_forced_into_int64_is_refused(outputs, body, words):
    with pytest.raises(ChaosError, match=words):
        outputs(body)


words = st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-99, 99), min_size=3, max_size=3)


@given(words, words, st.integers(0, 70))
def test_against_python_integers(a, b, shift):
    def formula(a, b):
        return np.cumsum(abs(a) * b - (a << shift)) + (-a).sum() + (a @ b >> shift)

    assert formula(np.array(a).view(Exact), np.array(b).view(Exact)).tolist() == list(
        formula(np.array(a, object), np.array(b, object))
    )


@pytest.mark.parametrize(("bits", "status"), [(64, "failed"), (66, "passed")])
def test_the_tutorials_model_in_1_1_30(check, bits, status):
    products = " + ".join(f"$signed(a[{32 * n}+:32]) * $signed(b[{32 * n}+:32])" for n in range(3))
    rtl = valid_stage(
        "y <= rounded > 32'sh7fffffff ? 32'h7fffffff : rounded < 32'sh80000000 ? 32'h80000000 : rounded[31:0];",
        f"wire signed [{bits - 1}:0] sum = {products} + 2**29, rounded = sum >>> 30;",
        "input [95:0] a, b, output reg [31:0] y",
    )
    model = """from chaosrtl.golden import Format, requantise
f = lambda a, b: requantise((a * b).sum(axis=1), 60, Format.parse("1.1.30"), "half_up", "saturate")"""
    port = '{ format = "1.1.30", count = 3 }'
    keys = {"inputs": f"{{ a = {port}, b = {port} }}", "outputs": '{ y = "1.1.30" }'}
    assert check(rtl, model, **keys, run=only("corners")).status == status
