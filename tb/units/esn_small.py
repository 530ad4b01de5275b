"""`esn_small`: sparse, statically scheduled, and loadable with any model that fits."""

from dataclasses import replace

import numpy as np

from ...golden.config import Config
from ...golden.errors import ChaosError
from ...golden.esn import MAX_NEURONS, FixedEsn, fixed_esn
from ...golden.formats import Format, index_format
from ...golden.rounding import Probe
from ...rtl.esn_program import LATENCY_AFTER_END, Core
from ...rtl.parameters import dsp_count, format_parameters, memory_image, tanh_latency
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Channel, Port, Unit
from ..values import random_values
from .esn_model import Reservoir, State, reservoir, small_esn
from .setup import BuiltIn, Setup, Sizing

# Integer bits that leave room for a retrained model, and cost no DSP in Q3.16.
_ROOM = {"w_in": 2, "w_res": 2, "w_out": 7, "pre": 5}
_WEIGHTS = ("w_in", "w_res", "w_out")
_MAX_WORDS = 2**22


def _with_room(net: Reservoir) -> Reservoir:
    formats = {name: net.fixed.format(name) for name in _ROOM}
    roomy = {name: Format.union(fmt, Format(_ROOM[name] + fmt.frac, fmt.frac)) for name, fmt in formats.items()}
    precision = replace(net.precision, forced=roomy | dict(net.precision.forced))
    return replace(net, precision=precision, fixed=fixed_esn(net.esn, precision, net.fixed.tanh.published))


def _dsps(net: Reservoir) -> tuple[int, int]:
    width = {name: node.format.width for name, node in net.fixed.nodes.items()}
    return net.lane_dsps(width["w_in"], width["w_out"]), dsp_count(width["w_res"], width["state"])


def _core(net: Reservoir, setup: Setup, budget: int) -> Core:
    given = setup.config.parameters
    shape = (1, 1) if "lanes" in given and "group" in given else net.shape(budget, *_dsps(net))
    lanes, group = setup.integer("lanes", shape[0], 1, 64), setup.integer("group", shape[1], 1, 64)
    slots = setup.integer("slots", 1 << index_format(-(-net.fixed.size // lanes)).width, 1, MAX_NEURONS)
    return Core(net.fixed, lanes, group, slots, tanh_latency(net.fixed.tanh))


def _random_network(fixed: FixedEsn, rng: np.random.Generator) -> FixedEsn:
    """Other weights, pattern and leak rate. The rows keep their lengths, so that a step takes as long."""

    def drawn(node: str, count: int) -> np.ndarray:
        fmt = fixed.format(node)
        return random_values(Port(node, fmt), rng, count) << (fixed.weight_format.frac - fmt.frac)

    weights, lengths = np.zeros_like(fixed.weights), np.count_nonzero(fixed.weights[:-1, 1:], axis=1)
    for row, length in zip(weights, rng.permutation(lengths), strict=False):
        values = drawn("w_res", length)
        least = 1 << (fixed.weight_format.frac - fixed.format("w_res").frac)
        row[1 + rng.choice(fixed.size, length, replace=False)] = np.where(values == 0, least, values)
    weights[:-1, 0], weights[-1] = drawn("w_in", fixed.size), drawn("w_out", fixed.size + 1)
    leak = random_values(Port("leak", fixed.format("leak"), limits=(0, fixed.format("leak").max_raw)), rng, 1)
    bias = None if fixed.bias is None else np.r_[drawn("w_in", fixed.size), drawn("w_out", 1)]
    return replace(fixed, weights=weights, leak=int(leak[0]), bias=bias)


def _build(setup: Setup) -> Unit:
    net = reservoir(setup)
    if setup.integer("biased", int(net.esn.bias is not None), 0, 1):
        net = replace(net, esn=replace(net.esn, bias=net.esn.offsets))
    elif net.esn.bias is not None:
        raise ChaosError("the core has no room for biases, and the model has them")
    net = _with_room(net)
    fixed, core = net.fixed, _core(net, setup, setup.integer("max_dsp", max(26, sum(_dsps(net))), 1, 100_000))
    program = core.encode(fixed)
    depth = setup.integer("words", 1 << index_format(len(program) + len(program) // 8).width, 4, _MAX_WORDS)
    if len(program) > depth:
        raise ChaosError(f"the core holds a program of {depth} words, and this model needs {len(program)}")
    word_bits, field = index_format(depth).width, core.field_format
    address = Port("l_addr", Format(word_bits + index_format(core.fields).width, 0, False))

    def loads(rng: np.random.Generator | None) -> Beats:
        words = program if rng is None else core.encode(_random_network(fixed, rng))
        addresses = np.arange(len(words))[:, None] | np.arange(core.fields) << word_bits
        return {"l_addr": addresses.ravel(), "l_data": words.ravel().astype(field.dtype)}

    def model(state: State | None, beats: Beats, probe: Probe) -> tuple[State, Beats]:
        if "l_addr" not in beats:
            return net.step(state, beats, probe)
        fields, at = np.divmod(beats["l_addr"], 1 << word_bits)
        words = np.zeros((at.max() + 1, core.fields), object)
        words[at, fields] = beats["l_data"].astype(object)
        network = core.decode(words)
        return (network, network.rest()._replace(y=state[1].y if state else 0)), {}

    parameters, images = net.design()
    parameters |= format_parameters(**{name.upper(): fixed.format(name) for name in _WEIGHTS})
    parameters |= {"LANES": core.lanes, "GROUP": core.group, "SLOT_W": core.slot_bits, "WORD_W": word_bits}
    parameters |= {"FIELD_W": field.width, "PROGRAM": "program.hex"}
    padding = np.zeros(((1 << word_bits) - len(program), core.fields), object)
    images["program.hex"] = memory_image(np.vstack([program, padding]), field.width)
    latency = len(program) - 1 + LATENCY_AFTER_END
    return Unit(
        name="esn_small",
        design=Design("crtl_esn_small", sources("crtl_esn_small"), parameters, images),
        inputs=(net.data, Channel.stream("l", address, Port("l_data", field))),
        **net.unit_fields(),
        model=model,
        loads=loads,
        latency=latency,
        interval=latency,
        multipliers=2 * core.fields,
        core=Config(
            format=str(fixed.format("in")),
            formats={name: str(node.format) for name, node in fixed.nodes.items()},
            rounding=net.precision.rounding,
            overflow=net.precision.overflow,
            parameters={
                name: int(setup.settings[name] or 0) for name in ("lanes", "group", "slots", "words", "biased")
            },
        ),
    )


def _sized(setup: Setup, budget: int) -> Sizing:
    net = _with_room(reservoir(setup))
    core, (lane_dsps, mac_dsps) = _core(net, setup, budget), _dsps(net)
    cycles = core.last_word(core.pack(net.fixed)) + LATENCY_AFTER_END
    return Sizing({"max_dsp": budget}, core.lanes * lane_dsps + core.macs * mac_dsps, cycles)


# The first has no spare bits in its readout weights.
_VARIANTS = Config(formats={"w_out": "Q6.5"}).over(small_esn(lanes=1, group=2)), small_esn(lanes=2, group=2, biased=1)
UNITS = {
    "esn_small": BuiltIn(
        "sparse ESN with a loadable program, on 26 DSPs", _build, variants=_VARIANTS, network="esn", sized=_sized
    )
}
