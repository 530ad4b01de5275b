"""`prng`: an MLP oscillator as a random number generator, on the folded core or the unrolled one."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...golden.config import Config
from ...golden.errors import ChaosError
from ...golden.formats import BIT, Format
from ...golden.prng import Prng
from ...golden.rounding import Probe
from ...rtl import mlp_unrolled as generator
from ...rtl.parameters import Bits
from ...rtl.sources import sources
from ..bundle import render
from ..unit import Beats, Channel, Port, Unit, Workload
from . import mlp, mlp_unrolled
from .mlp_model import STEPS, network
from .setup import BuiltIn, Setup


def generator_of(setup: Setup) -> Prng:
    net, unrolled = network(setup), setup.choice("core", ("folded", "unrolled")) == "unrolled"
    if net.start is None:
        raise ChaosError("a generator needs an oscillator, as `chaosrtl train mlp` makes")
    orbits = generator.latency(net.fixed) if unrolled else 1
    return Prng(net.fixed, net.samples[-1], orbits, bool(setup.integer("perturb", 1, 0, 1)))


def _build(setup: Setup) -> Unit:
    prng = generator_of(setup)
    core = (mlp_unrolled.UNITS["mlp_unrolled"] if setup.settings["core"] == "unrolled" else mlp.UNITS["mlp"]).build(
        setup
    )
    if core.loads:
        raise ChaosError("a generator's weights cannot be loadable")
    width, words, mask = prng.fixed.formats[0].width, len(prng.start), (1 << prng.byte_bits) - 1

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        state, out = prng.run(state or prng.rest(), beats["s_seed"], beats["s_reseed"], probe)
        return state, {"m_data": out & mask}

    def workload(rng: np.random.Generator, _: Probe) -> Workload:
        """Ten seeds, the first being zero."""
        seeds = np.repeat([0, *rng.integers(-(2**63), 2**63, 9)], STEPS // 10)
        return Workload({"s_seed": seeds, "s_reseed": (np.arange(STEPS) % (STEPS // 10) == 0).astype(np.int64)})

    parameters = {"WORDS": words, "W": width, "BYTE_W": prng.byte_bits, "ORBITS": prng.orbits}
    loop = parameters | {
        "SEED_BITS": prng.seed_bits,
        "PERTURB": int(prng.perturb),
        "START": Bits.packed(width, prng.raw_start.tolist()),
    }
    design = replace(
        core.design,
        top="crtl_prng",
        sources=tuple(dict.fromkeys((*core.design.sources, *sources("crtl_prng_loop")))),
        parameters={},
        generated={**core.design.generated, "crtl_prng.v": render("prng.v", core=core, loop_parameters=loop).decode()},
    )
    return replace(
        core,
        design=design,
        inputs=(Channel.stream("s", Port("s_seed", Format(64)), Port("s_reseed", BIT)),),
        output=Channel.stream("m", Port("m_data", Format(prng.byte_bits, 0, signed=False), words)),
        model=model,
        workload=workload,
        after_reset=lambda _: None,
        ties={},
        unchecked=(),
        published={},
    )


_SMALL = Config(format="Q2.9", parameters={"system": "rossler"})
UNITS = {
    "prng": BuiltIn(
        "random bytes from an MLP oscillator, 24 bits a step",
        _build,
        variants=(_SMALL, Config(parameters={"core": "unrolled"}).over(_SMALL)),
        runs="mlp",
    )
}
