"""From p-values to NIST's verdict on each sub-test, and to one verdict on the source."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtrc, chndtr

from .statistics import fit

SIGNIFICANCE = 0.01
UNIFORMITY_LIMIT = 0.0001
UNIFORMITY_SEQUENCES = 55
FALSE_ALARMS = 0.01
_BINS = 10


@dataclass(frozen=True)
class Subtest:
    """One of the 188 p-values, over the sequences to which its test applied."""

    test: str
    index: int
    sequences: int
    passed: int
    min_p_value: float
    histogram: tuple[int, ...]

    @property
    def proportion(self) -> float:
        return self.passed / self.sequences

    @property
    def proportion_ok(self) -> bool:
        """Whether the proportion is inside NIST's three-sigma interval."""
        sigma = math.sqrt(SIGNIFICANCE * (1 - SIGNIFICANCE) / self.sequences)
        return abs(self.proportion - (1 - SIGNIFICANCE)) <= 3 * sigma

    @property
    def uniformity(self) -> float | None:
        if self.sequences < UNIFORMITY_SEQUENCES:
            return None
        return float(fit(np.array(self.histogram), 1 / _BINS))

    @property
    def uniformity_ok(self) -> bool:
        """True also when there are too few sequences to tell."""
        uniformity = self.uniformity
        return uniformity is None or uniformity >= UNIFORMITY_LIMIT


class Tally:
    """What is kept of one test's p-values. It does not grow with the number of sequences."""

    def __init__(self) -> None:
        self._start(0)

    def _start(self, width: int) -> None:
        self._histograms = np.zeros((width, _BINS), np.int64)
        self._passed = np.zeros(width, np.int64)
        self._lowest = np.ones(width)

    def add(self, values: np.ndarray) -> None:
        if not values.size:
            return
        if not self._passed.size:
            self._start(values.size)
        self._histograms[np.arange(values.size), np.minimum(values * _BINS, _BINS - 1).astype(int)] += 1
        self._passed += values >= SIGNIFICANCE
        self._lowest = np.minimum(self._lowest, values)

    def subtests(self, test: str) -> Iterator[Subtest]:
        for index, counts in enumerate(self._histograms.tolist()):
            yield Subtest(test, index, sum(counts), int(self._passed[index]), float(self._lowest[index]), tuple(counts))


def _evidence(subtest: Subtest, sequence_bits: int) -> Iterator[tuple[float, str]]:
    """Three findings, each with its chance under a good source.

    NIST's p-values are approximate and discrete. Taken as exact, they would reject any source given enough
    sequences, so each chance has an allowance.
    """
    count, failed = subtest.sequences, subtest.sequences - subtest.passed
    yield float(bdtrc(failed - 1, count, 2 * SIGNIFICANCE)), f"{failed:,} of {count:,} sequences fail"
    # The runs test gives 0 whenever its frequency precondition fails: one good sequence in 16,000.
    if subtest.test != "runs" or subtest.min_p_value > 0:
        yield count * subtest.min_p_value ** (2 / 3), f"a p-value of {subtest.min_p_value:.2g}"
    if count >= UNIFORMITY_SEQUENCES:
        expected = count / _BINS
        statistic = sum((seen - expected) ** 2 for seen in subtest.histogram) / expected
        allowance = count * (0.002 + 4000 / sequence_bits)
        yield 1 - float(chndtr(statistic, _BINS - 1, allowance)), "the p-values are not uniform"


@dataclass(frozen=True)
class Battery:
    """The results for a stream. `subtests` leaves out the tests that applied to no sequence."""

    sequences: int
    sequence_bits: int
    tests: tuple[str, ...]
    subtests: tuple[Subtest, ...]

    def rows(self) -> list[dict[str, Any]]:
        """One JSON-ready row for each test, with NIST's own verdicts in `failed_subtests`."""
        return [self._row(test) for test in self.tests]

    def _row(self, test: str) -> dict[str, Any]:
        own = [subtest for subtest in self.subtests if subtest.test == test]
        uniformities = [subtest.uniformity for subtest in own]
        return {
            "test": test,
            "subtests": len(own),
            "failed_subtests": sum(not (subtest.proportion_ok and subtest.uniformity_ok) for subtest in own),
            "sequences": own[0].sequences if own else 0,
            "min_proportion": min((subtest.proportion for subtest in own), default=None),
            "min_uniformity": min((value for value in uniformities if value is not None), default=None),
            "min_p_value": min((subtest.min_p_value for subtest in own), default=None),
        }

    @property
    def rejected(self) -> str:
        """Why the source fails by more than chance explains (Bonferroni's correction), or an empty string."""
        findings = [
            (chance, subtest.test, text)
            for subtest in self.subtests
            for chance, text in _evidence(subtest, self.sequence_bits)
        ]
        damning = [finding for finding in findings if finding[0] * len(findings) < FALSE_ALARMS]
        if not damning:
            return ""
        _, worst, text = min(damning, key=lambda finding: finding[0])
        failed = len({test for _, test, _ in damning})
        return f"fails {failed} of the {len(self.tests)} NIST tests beyond chance; the worst is {worst} ({text})"
