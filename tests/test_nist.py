"""NIST SP 800-22 against the reference p-values, the worked examples and plain statements."""

import json
import math

import numpy as np
import pytest

from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.nist import algebra, balance, battery, p_values, patterns, walks

PI = "1100100100001111110110101010001000100001011010001100001000110100110001001100011001100010100010111000"
E_VALUES = {
    ("frequency", 0): 0.953749,
    ("block_frequency", 0): 0.211072,
    ("cumulative_sums", 0): 0.669886,
    ("cumulative_sums", 1): 0.724265,
    ("runs", 0): 0.561917,
    ("longest_run", 0): 0.718945,
    ("rank", 0): 0.306156,
    ("dft", 0): 0.847187,
    ("non_overlapping_template", 0): 0.078790,
    ("overlapping_template", 0): 0.110434,
    ("universal", 0): 0.282568,
    ("approximate_entropy", 0): 0.700073,
    ("random_excursions", 4): 0.786868,
    ("random_excursions_variant", 8): 0.826009,
    ("serial", 0): 0.766182,
    ("serial", 1): 0.462921,
    ("linear_complexity", 0): 0.826335,
}


def from_text(text):
    return np.frombuffer(text.encode(), np.uint8) - ord("0")


def series(low, high):
    """The sum of low!/k! for low < k <= high, as a fraction."""
    if high - low == 1:
        return 1, high
    (a, b), (c, d) = series(low, (low + high) // 2), series((low + high) // 2, high)
    return a * d + c, b * d


def noise(count, seed=0):
    return np.random.Generator(np.random.PCG64(seed)).bytes(count)


def test_reference_values_for_e():
    top, bottom = series(0, 69_000)
    found = p_values(from_text(f"{((top + bottom) << 999_998) // bottom:b}"))
    assert sum(values.size for values in found.values()) == 188
    assert {(name, index): found[name][index] for name, index in E_VALUES} == pytest.approx(E_VALUES, abs=1e-6)


@pytest.mark.parametrize(
    ("test", "text", "arguments", "expected"),
    [
        (balance.frequency, PI, (), 0.109599),
        (balance.block_frequency, PI, (10,), 0.706438),
        (balance.runs, PI, (), 0.500798),
        (walks.cumulative_sums, PI, (), [0.219194, 0.114866]),
        (patterns.approximate_entropy, PI, (2,), 0.235301),
        (patterns.serial, "0011011101", (3,), [0.808792, 0.670320]),
    ],
)
def test_worked_examples(test, text, arguments, expected):
    assert test(from_text(text), *arguments) == pytest.approx(expected, abs=1e-6)


def plain_rank(rows):
    basis = []
    for row in rows:
        word = int("".join(map(str, row)), 2)
        for other in basis:
            word = min(word, word ^ other)
        basis += [word] if word else []
    return len(basis)


def plain_complexity(row):
    """The fewest earlier bits of which each later bit is one fixed linear function."""
    for length in range(len(row)):
        equations = [row[start : start + length + 1] for start in range(len(row) - length)]
        if plain_rank(equations) == plain_rank([0, *equation[:-1]] for equation in equations):
            return length
    return len(row)


@pytest.mark.parametrize("density", [0.05, 0.5])
def test_packed_algebra(density):
    bits = (np.random.default_rng(1).random(20 * 1024) < density).astype(np.uint8)
    assert algebra.ranks(bits).tolist() == [plain_rank(matrix) for matrix in bits.reshape(-1, 32, 32).tolist()]
    rows = bits[: 70 * 20].reshape(70, 20)
    assert algebra.complexities(rows).tolist() == [plain_complexity(row) for row in rows.tolist()]


def test_templates_against_a_text_search():
    bits = np.unpackbits(np.frombuffer(noise(8000), np.uint8))
    texts = ["".join(map(str, block)) for block in bits.reshape(8, -1).tolist()]
    mean, variance = 7992 / 512, 8000 * (1 / 512 - 17 / 512**2)
    for template, found in zip(patterns.TEMPLATES, patterns.non_overlapping_template(bits), strict=True):
        half = sum((text.count(f"{template:09b}") - mean) ** 2 for text in texts) / variance / 2
        assert found == pytest.approx(math.exp(-half) * (1 + half + half**2 / 2 + half**3 / 6))


@pytest.mark.parametrize(("sequences", "length"), [(1, 1_000_000), (4, 1_000_000), (60, 100_000), (500, 1000)])
def test_a_good_source_is_kept(sequences, length):
    result = battery([noise(sequences * length // 8)], length)
    assert (result.rejected, result.sequences) == ("", sequences)
    assert len(json.loads(json.dumps(result.rows(), allow_nan=False))) == 15
    assert (result.subtests[0].uniformity is None) == (sequences < 55)


def test_bad_sources_are_rejected():
    biased = np.packbits(np.random.default_rng(0).random(1_000_000) < 0.505).tobytes()
    for data in (biased, bytes(125_000), b"\xff" * 125_000, b"\x55" * 125_000):
        result = battery([data])
        assert "the worst is" in result.rejected
        assert any(row["failed_subtests"] for row in result.rows())
        json.dumps(result.rows(), allow_nan=False)
    assert battery([noise(12_500)] * 60, 100_000).rejected


def test_one_failed_runs_precondition_is_chance():
    lopsided = np.packbits(np.random.default_rng(0).permutation(1000) < 565).tobytes()
    result = battery([noise(125 * 200), lopsided], 1000)
    assert next(row for row in result.rows() if row["test"] == "runs")["min_p_value"] == 0
    assert not result.rejected


def test_chunks_and_sequences_need_not_align():
    data = noise(1000)
    result = battery((data[start : start + 7] for start in range(0, 1000, 7)), 1003)
    rows = np.unpackbits(np.frombuffer(data, np.uint8))[: 7 * 1003].reshape(7, -1)
    assert result == battery([data], 1003)
    assert result.subtests[0].min_p_value == min(balance.frequency(row) for row in rows)


def test_bad_input():
    assert not any(values.size for values in p_values(np.zeros(0, np.uint8)).values())
    with pytest.raises(ChaosError, match="0s and 1s"):
        p_values(np.arange(200, dtype=np.uint8))
    with pytest.raises(ChaosError, match="needs 125,000"):
        battery([bytes(100)])
    for length in (-1, 0, 999, 10**12, 1e6):
        with pytest.raises(ChaosError, match="a NIST sequence has"):
            battery([], length)
