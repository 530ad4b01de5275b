"""`mlp_lorenz`, `mlp_chen` and `mlp_rossler`: the folded MLP, which also runs any trained one."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...golden.activations import ACTIVATIONS
from ...golden.config import Config
from ...golden.errors import ChaosError
from ...golden.formats import Format, Rounding, bits_for, index_format
from ...golden.linear import sum_bits
from ...golden.mlp_fixed import FixedMlp
from ...golden.rounding import Probe
from ...reports.records import Scalar
from ...rtl.parameters import (
    Bits,
    Parameter,
    dsp_count,
    format_parameters,
    memory_image,
    rounding_parameters,
    tanh_design,
    tanh_dsps,
    tanh_latency,
    tree_levels,
)
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Unit
from .mlp_model import network
from .setup import BuiltIn, Setup, Sizing, loaded, weight_port

_MAX_VALUES = 4096
PUBLISHED: dict[str, Scalar] = {
    "device": "Cyclone IV",
    "fmax_mhz": 50,
    "multipliers_9bit": "88 to 124",
    "logic_elements": "2,803 to 4,138",
    "registers": "1,128 to 1,573",
    "total_power_w": "0.156 to 0.184",
}


@dataclass(frozen=True)
class Schedule:
    """The words of a step: `program` as crtl_mlp reads it, and for each layer the words [neuron, chunk]."""

    lanes: int
    program: np.ndarray
    field_widths: list[int]
    words_of: tuple[np.ndarray, ...]

    def weight_words(self, fixed: FixedMlp) -> np.ndarray:
        words = np.zeros((len(self.program), self.lanes + 1), np.int64)
        for weights, at in zip(fixed.weights, self.words_of, strict=True):
            padded = np.pad(weights[:, :-1], ((0, 0), (0, -(weights.shape[1] - 1) % self.lanes)))
            words[at, :-1], words[at[:, 0], -1] = padded.reshape(*at.shape, self.lanes), weights[:, -1]
        return words

    def with_words(self, fixed: FixedMlp, words: np.ndarray) -> FixedMlp:
        weights = [
            np.c_[words[at, :-1].reshape(len(at), -1)[:, :inputs], words[at[:, 0], -1]]
            for at, inputs in zip(self.words_of, fixed.sizes, strict=False)
        ]
        return replace(fixed, weights=tuple(weights))


def schedule(sizes: tuple[int, ...], lanes: int, depth: int) -> Schedule:
    """`depth` is the clocks from a neuron's last word until a word can read its result."""
    program: list[tuple[int, ...]] = []
    words_of, first_chunk = [], 0
    for layer, (inputs, neurons) in enumerate(pairwise(sizes), 1):
        chunks = -(-inputs // lanes)
        if program:  # only the last chunk has to wait for the last neuron
            program += [(0,) * 5] * max(depth - chunks, 0)
        words_of.append(len(program) + np.arange(neurons * chunks).reshape(neurons, chunks))
        for neuron in range(neurons):
            place = (neuron % lanes, first_chunk + chunks + neuron // lanes) if layer < len(sizes) - 1 else (0, 0)
            program += [(*place, layer * (n == chunks - 1), first_chunk + n, n == 0) for n in range(chunks)]
        first_chunk += chunks
    widths = [index_format(count).width for count in (lanes, first_chunk, len(sizes), first_chunk, 2)]
    return Schedule(lanes, np.array(program), widths, tuple(words_of))


def _depth(fixed: FixedMlp, lanes: int) -> int:
    return 4 + tree_levels(lanes) + (tanh_latency(fixed.tanh) if "tanh" in fixed.activations else 0)


def _sum_width(fixed: FixedMlp, operand: Format) -> int:
    """With weights that cannot change, the bounds on the sums need fewer bits. Partial sums may wrap."""
    peak = max(
        (
            np.abs(w[:, :-1]).sum(axis=1, dtype=object) * -fmt.with_frac(operand.frac).min_raw
            + (np.abs(w[:, -1]).astype(object) << operand.frac)
        ).max()
        for w, fmt in zip(fixed.weights, fixed.formats, strict=False)
    )
    return max(bits_for(-peak, peak), fixed.weight_format.width + operand.width)


def _build(setup: Setup) -> Unit:
    net = network(setup)
    fixed, sizes = net.fixed, net.mlp.sizes
    if sum(sizes) > _MAX_VALUES:
        raise ChaosError(f"the folded MLP takes {_MAX_VALUES} inputs and neurons in all, and this one has {sum(sizes)}")
    lanes, loadable = setup.integer("multipliers", 4, 1, 1024), setup.integer("loadable", 0, 0, 1)
    uses_tanh = "tanh" in fixed.activations
    depth = _depth(fixed, lanes)
    plan, operand = schedule(sizes, lanes, depth), Format.union(*fixed.formats[:-1])
    words = plan.weight_words(fixed)

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        current, loop = state or (fixed, fixed.rest())
        if "l_addr" in beats:
            return (plan.with_words(current, loaded(plan.weight_words(current), beats)), loop), {}
        loop, out = current.run(loop, beats["s_data"], beats["s_feedback"], probe)
        return (current, loop), {"m_data": out}

    parameters: dict[str, Parameter] = {
        "LAYERS": len(sizes) - 1,
        "SIZES": Bits.packed(16, sizes),
        "WIDTHS": Bits.packed(16, [fmt.width for fmt in fixed.formats]),
        "FRACS": Bits.packed(16, [fmt.frac for fmt in fixed.formats]),
        "ACTIVATIONS": Bits.packed(16, [ACTIVATIONS.index(name) for name in fixed.activations]),
        "LANES": lanes,
        "WORDS": len(words),
        "SUM_W": sum_bits(fixed.weight_format, operand, max(sizes[:-1]) + 1)
        if loadable
        else _sum_width(fixed, operand),
        "LOADABLE": loadable,
        "PROGRAM": "program.hex",
        "WEIGHTS": "weights.hex",
        "BIASES": "biases.hex",
        **format_parameters(OPERAND=operand, WEIGHT=fixed.weight_format),
        **rounding_parameters(net.precision),
    }
    images = {
        "program.hex": memory_image(plan.program, plan.field_widths),
        "weights.hex": memory_image(words[:, :-1], fixed.weight_format.width),
        "biases.hex": memory_image(words[:, -1:], fixed.weight_format.width),
    }
    if uses_tanh:
        tanh_parameters, table = tanh_design(fixed.tanh)
        parameters, images = (parameters | tanh_parameters | format_parameters(PRE=fixed.tanh.source), images | table)
    return Unit(
        name="mlp",
        design=Design("crtl_mlp", sources("crtl_mlp"), parameters, images),
        **weight_port(net.data, words, fixed.weight_format, bool(loadable)),
        **net.unit_fields(),
        model=model,
        workload=net.workload,
        latency=len(words) + depth,
        interval=len(words) + depth,
        after_reset=lambda state: (state[0], fixed.rest()),
        multipliers=4 * lanes,
        published={} if setup.arrays else PUBLISHED,
    )


def _sized(setup: Setup, budget: int) -> Sizing:
    fixed = network(setup).fixed
    each = dsp_count(fixed.weight_format.width, Format.union(*fixed.formats[:-1]).width)
    shared = tanh_dsps(fixed.tanh) if "tanh" in fixed.activations else 0
    options = [
        Sizing(
            {"multipliers": n},
            n * each + shared,
            len(schedule(fixed.sizes, n, _depth(fixed, n)).program) + _depth(fixed, n),
        )
        for n in {-(-inputs // chunks) for inputs in fixed.sizes[:-1] for chunks in range(1, inputs + 1)}
        if n * each + shared <= budget
    ]
    if not options:
        raise ChaosError(f"the folded MLP needs at least {each + shared} DSPs here, not {budget}")
    return min(options, key=lambda option: (option.cycles, option.dsps))


_VARIANTS = (
    Config(format="Q2.5", formats={"h1": "Q2.5", "h2": "Q2.5"}, parameters={"multipliers": 3, "loadable": 1}),
    Config(format="Q2.8", formats={"h1": "Q2.6"}, parameters={"multipliers": 2}, rounding=Rounding.HALF_EVEN),
)
UNITS = {
    "mlp": BuiltIn("a trained MLP, folded", _build, listed=False, network="mlp", sized=_sized),
    **{
        f"mlp_{system}": BuiltIn(
            f"the published {name} oscillator, folded", _build, {"system": system}, _VARIANTS, network="mlp"
        )
        for system, name in (("lorenz", "Lorenz"), ("chen", "Chen"), ("rossler", "Rössler"))
    },
}
