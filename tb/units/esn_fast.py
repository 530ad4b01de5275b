"""`esn_fast`: generated for one trained model."""

from ...golden.errors import ChaosError
from ...rtl import esn_fast
from ...rtl.parameters import dsp_count
from ...rtl.row_packing import Packing, pack_rows
from ...rtl.sources import sources
from ..design import Design
from ..unit import Unit
from .esn_model import Reservoir, reservoir, small_esn
from .setup import BuiltIn, Setup, Sizing, generated

_MAX_WEIGHTS = 20_000  # each becomes logic


def _packed(net: Reservoir, budget: int) -> tuple[Packing, int]:
    """And its DSPs."""
    fixed = net.fixed
    if net.row_lengths.sum() > _MAX_WEIGHTS:
        raise ChaosError(f"esn_fast takes up to {_MAX_WEIGHTS:,} reservoir weights, not {net.row_lengths.sum():,}")
    width = {name: fixed.format(name).int_bits + fixed.weight_format.frac for name in ("w_in", "w_res", "w_out")}
    lane, mac = net.lane_dsps(width["w_in"], width["w_out"]), dsp_count(width["w_res"], fixed.format("state").width)
    lanes, group = net.shape(budget, lane, mac)
    return pack_rows(net.row_lengths, lanes, group), lanes * (lane + group * mac)


def _build(setup: Setup) -> Unit:
    net = reservoir(setup)
    fixed, (packing, dsps) = net.fixed, _packed(net, setup.integer("max_dsp", 104, 1, 100_000))
    inputs = fixed.weights, fixed.bias, fixed.leak, fixed.nodes, net.precision, packing.lane, packing.mac, packing.end
    text = generated(f"{esn_fast.TOP}.v", lambda: esn_fast.generate(fixed, net.precision, packing), *inputs)
    latency = esn_fast.latency(fixed, packing)
    return Unit(
        name="esn_fast",
        design=Design(esn_fast.TOP, sources(*esn_fast.MODULES), images=net.design()[1], generated=text),
        inputs=(net.data,),
        **net.unit_fields(),
        model=net.step,
        latency=latency,
        interval=latency,
        multipliers=4 * dsps,
    )


def _sized(setup: Setup, budget: int) -> Sizing:
    net = reservoir(setup)
    packing, dsps = _packed(net, budget)
    return Sizing({"max_dsp": budget}, dsps, esn_fast.latency(net.fixed, packing))


UNITS = {
    "esn_fast": BuiltIn(
        "sparse ESN generated for one model, on 104 DSPs",
        _build,
        variants=(small_esn(max_dsp=14),),
        network="esn",
        sized=_sized,
    )
}
