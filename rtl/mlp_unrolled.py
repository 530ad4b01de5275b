"""A MyHDL generator of a fully pipelined MLP: a constant multiplier for each weight that is not zero."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from myhdl import ConcatSignal, always, always_comb, block

from ..golden.formats import bits_for
from ..golden.mlp_fixed import FixedMlp
from ..golden.precision import Precision
from .myhdl_blocks import Netlist, add, assemble, assign, multiply, register
from .myhdl_tools import bit, convert, signed, vector
from .parameters import rounding_parameters, tanh_design, tanh_latency

TOP = "crtl_mlp_unrolled"
MODULES = ("crtl_pipeline_control", "crtl_orbits", "crtl_round", "crtl_tanh")
_RADIX = 8  # terms added on one clock
_SHARED_TERMS = 4  # so few are added on the clock that rounds them


def _sum_levels(weights: np.ndarray) -> int:
    """Registered levels of a layer's adder trees."""
    terms, levels = int(np.count_nonzero(weights[:, :-1], axis=1).max()) + 1, 0
    while terms > _SHARED_TERMS:
        terms, levels = -(-terms // _RADIX), levels + 1
    return levels


def latency(fixed: FixedMlp) -> int:
    tanhs = fixed.activations.count("tanh") * tanh_latency(fixed.tanh)
    return sum(2 + _sum_levels(weights) for weights in fixed.weights) + tanhs


@dataclass(frozen=True)
class _Term:
    """A signal, or a constant, with its bounds. They make every adder just as wide as it has to be."""

    value: Any
    low: int
    high: int

    @classmethod
    def within(cls, low: int, high: int) -> "_Term":
        return cls(signed(bits_for(low, high)), low, high)


@block
def _rectify(clk: Any, en: Any, total: Any, d: Any, q: Any) -> Any:
    @always(clk.posedge)
    def rectify() -> None:
        if en:
            q.next = 0 if total < 0 else d

    return rectify


@block
def _element(packed: Any, low: int, high: int, y: Any) -> Any:
    @always_comb
    def element() -> None:
        y.next = packed[high:low].signed()

    return element


class _Builder(Netlist):
    def __init__(self, fixed: FixedMlp, precision: Precision, clk: Any, rst: Any, en: Any) -> None:
        self.fixed, self.precision, self.clk, self.rst, self.en = fixed, precision, clk, rst, en
        super().__init__()

    def summed(self, terms: list[_Term]) -> _Term:
        if len(terms) == 1:
            return terms[0]
        a, b = self.summed(terms[: len(terms) // 2]), self.summed(terms[len(terms) // 2 :])
        total = _Term.within(a.low + b.low, a.high + b.high)
        self.place(add, a.value, b.value, total.value)
        return total

    def registered(self, term: _Term) -> _Term:
        held = _Term.within(term.low, term.high)
        self.place(register, self.clk, self.en, term.value, held.value)
        return held

    def neuron(self, layer: int, row: list[int], inputs: list[_Term]) -> _Term:
        fixed, terms = self.fixed, []
        for x, weight in zip(inputs, row, strict=False):
            if weight:
                terms.append(_Term.within(*sorted((x.low * weight, x.high * weight))))
                self.place(multiply, self.clk, self.en, x.value, weight, terms[-1].value)
        bias = row[-1] << fixed.formats[layer].frac
        terms.append(_Term(bias, bias, bias) if terms else self.registered(_Term(bias, bias, bias)))
        for _ in range(_sum_levels(fixed.weights[layer])):
            terms = [self.registered(self.summed(terms[n : n + _RADIX])) for n in range(0, len(terms), _RADIX)]
        return self.activated(layer, self.summed(terms))

    def activated(self, layer: int, total: _Term) -> _Term:
        fixed = self.fixed
        fmt, q, activation = fixed.rounded[layer].format, fixed.quantisers[layer], fixed.activations[layer]
        modes, rounded, held = rounding_parameters(self.precision), signed(fmt.width), signed(fmt.width)
        widths = {"IN_W": len(total.value), "SHIFT": q.shift, "OUT_W": fmt.width}
        self.instantiate("crtl_round", widths | modes, {"x": total.value}, {"y": rounded})
        if activation == "relu":
            self.place(_rectify, self.clk, self.en, total.value, rounded, held)
        else:
            self.place(register, self.clk, self.en, rounded, held)
        if activation == "tanh":
            squashed = signed(fixed.formats[layer + 1].width)
            parameters = tanh_design(fixed.tanh, "")[0] | modes | {"IN_W": fmt.width, "OUT_W": len(squashed)}
            # Never reset and always valid, so that it is full and advances exactly when the pipeline does.
            inputs = {"clk": self.clk, "rst": "1'b0", "s_valid": "1'b1", "s_data": held, "m_ready": self.en}
            outputs = {"s_ready": bit(), "m_valid": bit(), "m_data": squashed}
            self.instantiate("crtl_tanh", parameters, inputs, outputs)
            return _Term(squashed, *fixed.tanh.node.fitted)
        low, high = (q.rounded(max(end, 0) if activation == "relu" else end) for end in (total.low, total.high))
        if q.wrap and (low < q.low or high > q.high):
            return _Term(held, q.low, q.high)
        return _Term(held, *(min(max(end, q.low), q.high) for end in (low, high)))


def generate(fixed: FixedMlp, precision: Precision) -> str:
    """The Verilog module TOP, with the ports of crtl_mlp but for the load port."""
    fmt, (inputs, *_, outputs) = fixed.formats[0], fixed.sizes

    @block
    def top(
        clk: Any,
        rst: Any,
        s_valid: Any,
        s_ready: Any,
        s_data: Any,
        s_feedback: Any,
        m_valid: Any,
        m_ready: Any,
        m_data: Any,
    ) -> Any:
        """Generated by chaosrtl from a trained MLP."""
        builder, x = _Builder(fixed, precision, clk, rst, s_ready), vector(len(s_data))
        values = [_Term.within(fmt.min_raw, fmt.max_raw) for _ in range(inputs)]
        for n, term in enumerate(values):
            builder.place(_element, x, n * fmt.width, (n + 1) * fmt.width, term.value)
        for layer, weights in enumerate(fixed.weights):
            values = [builder.neuron(layer, row, values) for row in weights.tolist()]
        y = ConcatSignal(*(term.value for term in values[::-1]))
        shared = {"clk": clk, "rst": rst, "s_valid": s_valid, "m_ready": m_ready}
        control = {"s_ready": s_ready, "m_valid": m_valid}
        loop = {"ORBITS": latency(fixed), "IN_W": len(s_data), "OUT_W": len(m_data)}
        data = {"s_data": s_data, "s_feedback": s_feedback, "m_data": y}
        builder.place(assign, y, m_data)
        builder.instantiate("crtl_pipeline_control", {"LATENCY": latency(fixed)}, shared, control)
        builder.instantiate("crtl_orbits", loop, shared | control | data, {"x": x})
        return assemble(builder)

    ports = bit(), bit(), bit(), bit(), vector(inputs * fmt.width), bit(), bit(), bit(), vector(outputs * fmt.width)
    return convert(lambda: top(*ports), TOP)
