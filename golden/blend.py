"""The step of a leaky integrator, which an ESN's neurons and a GRU's gates share."""

from typing import NamedTuple

from .formats import Format
from .jit import inline
from .precision import Node, Precision
from .rounding import Quantiser, Tally, settle
from .wide import Limbs, lift


class Blend(NamedTuple):
    """old + rate * (new - old), rounded once: the twin of rtl/crtl_blend.v."""

    old_shift: int  # these two bring old and new to one binary point
    new_shift: int
    rate_frac: int
    q: Quantiser


def fixed_blend(precision: Precision, name: str, new: Node, rate: Format, words: int) -> tuple[Node, Blend]:
    """A state that starts at zero and moves toward `new` at a rate between 0 and 1, so never past its range."""
    own = precision.frac(name, "state")
    common = max(own, new.format.frac)
    low, high = (end << (common - new.format.frac) for end in new.fitted)
    step = common - own
    outward = (low >> step << step << rate.frac, -(-high >> step) << step << rate.frac)
    node, q = precision.result(name, "state", outward, common + rate.frac, words)
    return node, Blend(step, common - new.format.frac, rate.frac, q)


@inline
def blend_of(old: int, new: int, rate: int, blend: Blend, limbs: Limbs, tally: Tally) -> tuple[int, Tally]:
    start = lift(old, limbs) << blend.old_shift
    return settle((start << blend.rate_frac) + ((lift(new, limbs) << blend.new_shift) - start) * rate, blend.q, tally)
