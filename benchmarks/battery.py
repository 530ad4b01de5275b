"""Sequences of a million bits a second through NIST SP 800-22, beside NIST's C code in sp80022suite."""

from itertools import count

import numpy as np
from timing import rates

from chaosrtl.golden.nist import p_values

# The peer's name and parameters. Its non-overlapping test needs template files that its package lacks,
# so it runs 14 tests while we run all 15.
PEER = {
    "frequency": ("frequency",),
    "block_frequency": ("block_frequency", 128),
    "cumulative_sums": ("cumulative_sums",),
    "runs": ("runs",),
    "longest_run": ("longest_run_of_ones",),
    "rank": ("rank",),
    "dft": ("discrete_fourier_transform",),
    "overlapping_template": ("overlapping_template_matchings", 9),
    "universal": ("universal",),
    "approximate_entropy": ("approximate_entropy", 10),
    "random_excursions": ("random_excursions",),
    "random_excursions_variant": ("random_excursions_variant",),
    "serial": ("serial", 16),
    "linear_complexity": ("linear_complexity", 500),
}


def against_sp80022suite():
    import sp80022suite

    candidates = (np.random.default_rng(seed).integers(0, 2, 1_000_000, dtype=np.uint8) for seed in count())
    bits = next(bits for bits in candidates if p_values(bits)["random_excursions"].size)
    data = bits.tobytes()

    def theirs():
        return {test: getattr(sp80022suite, name)(*parameters, data) for test, (name, *parameters) in PEER.items()}

    ours = p_values(bits)
    for test, value in theirs().items():
        # The peer returns one p-value for a test, however many the test has.
        assert np.abs(ours[test] - value).min() < 1e-6, (test, ours[test], value)
    return tuple(rates((1, lambda: p_values(bits)), (1, theirs)))


ROWS = {"nist_vs_sp80022suite": against_sp80022suite}
