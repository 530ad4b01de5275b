"""All the tests, on one sequence or on a stream of them."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..errors import ChaosError
from . import algebra, balance, patterns, walks
from .verdict import Battery, Tally

SHORTEST_SEQUENCE, LONGEST_SEQUENCE = 1000, 100_000_000

# Each test, in the reference code's order, with the fewest bits on which its approximations hold.
TESTS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], int]] = {
    "frequency": (balance.frequency, 100),
    "block_frequency": (balance.block_frequency, 128),
    "cumulative_sums": (walks.cumulative_sums, 100),
    "runs": (balance.runs, 100),
    "longest_run": (balance.longest_run, 128),
    "rank": (algebra.rank, 38_912),
    "dft": (balance.dft, 1000),
    "non_overlapping_template": (patterns.non_overlapping_template, 50_000),
    "overlapping_template": (patterns.overlapping_template, 100_000),
    "universal": (patterns.universal, 387_840),
    "approximate_entropy": (patterns.approximate_entropy, 65_536),
    "random_excursions": (walks.random_excursions, 1_000_000),
    "random_excursions_variant": (walks.random_excursions_variant, 1_000_000),
    "serial": (patterns.serial, 524_288),
    "linear_complexity": (algebra.linear_complexity, 100_000),
}


def p_values(bits: np.ndarray) -> dict[str, np.ndarray]:
    """Each test's p-values for one sequence of 0s and 1s: 188 in all, and none where a test does not apply."""
    bits = np.asarray(bits)
    if bits.ndim != 1 or not np.all((bits == 0) | (bits == 1)):
        raise ChaosError("the NIST tests take a flat array of 0s and 1s; unpack bytes with numpy.unpackbits")
    bits = np.ascontiguousarray(bits, np.uint8)
    return {
        name: np.atleast_1d(test(bits)).clip(0, 1) if bits.size >= fewest else np.empty(0)
        for name, (test, fewest) in TESTS.items()
    }


def _sequences(chunks: Iterable[bytes], length: int) -> Iterator[np.ndarray]:
    pending, used, total = bytearray(), 0, 0
    for chunk in chunks:
        view = memoryview(chunk).cast("B")
        total += 8 * len(view)
        # In pieces, so that one huge chunk is never copied whole.
        for start in range(0, len(view), 1 << 16):
            pending += view[start : start + (1 << 16)]
            while 8 * len(pending) >= (end := used + length):
                yield np.unpackbits(np.frombuffer(pending[: (end + 7) // 8], np.uint8))[used:end]
                del pending[: end // 8]
                used = end % 8
    if total < length:
        raise ChaosError(
            f"{total // 8:,} bytes are too few for the NIST tests; "
            f"one sequence of {length:,} bits needs {(length + 7) // 8:,}"
        )


def battery(chunks: Iterable[bytes], sequence_bits: int = 1_000_000) -> Battery:
    """Test each whole sequence of a byte stream, most significant bit first. The remainder is dropped."""
    if not isinstance(sequence_bits, int | np.integer) or not SHORTEST_SEQUENCE <= sequence_bits <= LONGEST_SEQUENCE:
        raise ChaosError(
            f"a NIST sequence has {SHORTEST_SEQUENCE:,} to {LONGEST_SEQUENCE:,} bits, not {sequence_bits!r}; "
            "1,000,000 is usual"
        )
    tallies, sequences = {name: Tally() for name in TESTS}, 0
    for bits in _sequences(chunks, int(sequence_bits)):
        sequences += 1
        for name, values in p_values(bits).items():
            tallies[name].add(values)
    subtests = tuple(subtest for name, tally in tallies.items() for subtest in tally.subtests(name))
    return Battery(sequences, int(sequence_bits), tuple(TESTS), subtests)
