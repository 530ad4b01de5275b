"""The 15 statistical tests of NIST SP 800-22 rev 1a, with the reference code's default parameters."""

from .suite import battery, p_values
from .verdict import Battery, Subtest

__all__ = ["Battery", "Subtest", "battery", "p_values"]
