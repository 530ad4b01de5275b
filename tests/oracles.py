"""The arithmetic stated again in fractions and unbounded integers, and strategies to feed it.

The oracles take formats and tanh coefficients from a model, and none of its code, shifts or raw weights.
"""

import math
from fractions import Fraction

from hypothesis import strategies as st

from chaosrtl.golden.formats import Format, Overflow, Rounding

ROUND = {
    "floor": math.floor,
    "toward_zero": math.trunc,
    "half_up": lambda value: math.floor(value + Fraction(1, 2)),
    "half_even": round,
}
roundings, overflows = st.sampled_from(Rounding), st.sampled_from(Overflow)


def ends(fmt):
    return (-(2 ** (fmt.width - 1)), 2 ** (fmt.width - 1) - 1) if fmt.signed else (0, 2**fmt.width - 1)


def real(raw, fmt):
    return Fraction(int(raw), 2**fmt.frac)


def constant(value, fmt):
    """A float weight as the nearest value of its format."""
    return real(round(Fraction(float(value)) * 2**fmt.frac), fmt)


def inner(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def formats(low, high, signed=None):
    sign = st.booleans() if signed is None else st.just(signed)
    return st.integers(low, high).flatmap(lambda w: st.builds(Format, st.just(w), st.integers(0, w), sign))


def raws(fmt):
    """Any value of the format, with its ends, and values with few bits set so that results land on ties."""
    low, high = ends(fmt)
    coarse = st.builds(lambda v, n: v >> n << n, st.integers(low, high), st.integers(0, fmt.width - 1))
    return st.sampled_from([low, high]) | st.integers(low, high) | coarse


def vectors(fmt, length):
    return st.lists(raws(fmt), min_size=length, max_size=length)


class Datapath:
    """Rounds exact values into formats, and keeps the tallies that a probe should show."""

    def __init__(self, rounding="half_up", overflow="saturate"):
        self.rounding, self.overflow, self.tallies = rounding, overflow, {}

    def fit(self, value, fmt, node="out"):
        whole, (low, high) = ROUND[self.rounding](value * 2**fmt.frac), ends(fmt)
        least, most, count = self.tallies.get(node, (whole, whole, 0))
        self.tallies[node] = min(least, whole), max(most, whole), count + (not low <= whole <= high)
        if self.overflow == "wrap":
            return (whole - low) % 2**fmt.width + low
        return min(max(whole, low), high)

    def horner(self, tanh, raw):
        """The accumulator once each coefficient is in, highest power first."""
        rows, steps = tanh.table.coefficients.tolist(), 2**tanh.table.offset_bits
        segment, offset = divmod(min(abs(int(raw)), len(rows[0]) * steps - 1), steps)
        totals = [0]
        for row in reversed(rows):
            totals.append(totals[-1] * offset // steps + row[segment])
        return totals[1:]

    def tanh(self, tanh, raw):
        guard, fmt = 4 if tanh.degree <= 2 else 6, tanh.node.format
        value = Fraction(self.horner(tanh, raw)[-1], 2 ** (fmt.frac + guard))
        return self.fit(-value if raw < 0 else value, fmt, tanh.node.name)

    def mlp_step(self, mlp, fixed, raw):
        fmt = {node.name: node.format for node in fixed.nodes}
        x = [real(v, fmt["in"]) for v in raw]
        for n, (w, b, activation) in enumerate(zip(mlp.weights, mlp.biases, mlp.activations, strict=True), 1):
            sums = [
                inner([constant(v, fmt[f"W{n}"]) for v in column], x) + constant(bias, fmt[f"b{n}"])
                for column, bias in zip(w.T, b, strict=True)
            ]
            if activation == "tanh":
                node, raw = "act", [self.tanh(fixed.tanh, self.fit(s, fmt["pre"], f"pre{n}")) for s in sums]
            else:
                node = f"h{n}" if n < len(mlp.weights) else "out"
                raw = [self.fit(max(s, 0) if activation == "relu" else s, fmt[node], node) for s in sums]
            x = [real(v, fmt[node]) for v in raw]
        return raw

    def mlp(self, mlp, fixed, rows, feedback, orbits=1):
        size = len(mlp.weights[0])
        states, out = [[0] * size] * orbits, []
        for n, (row, fed_back) in enumerate(zip(rows, feedback, strict=True)):
            x = states[n % orbits] if fed_back else row
            out.append(self.mlp_step(mlp, fixed, x))
            states[n % orbits] = (x + out[-1])[-size:]
        return out

    def esn(self, esn, fixed, inputs, clears, frees):
        fmt = {name: node.format for name, node in fixed.nodes.items()}
        rows = [
            [constant(w, fmt["w_in"]), *(constant(v, fmt["w_res"]) for v in row)]
            for w, row in zip(esn.w_in, esn.w_res, strict=True)
        ]
        readout, leak = [constant(v, fmt["w_out"]) for v in esn.w_out], constant(esn.leak, fmt["leak"])
        state, out = [0] * len(rows), [0]
        for raw, clear, free in zip(inputs, clears, frees, strict=True):
            u, state = real(out[-1] if free else raw, fmt["in"]), [0] * len(rows) if clear else state
            pre = [self.fit(inner(row, [u, *state]), fmt["pre"], "pre") for row in rows]
            act = [real(self.tanh(fixed.tanh, p), fmt["act"]) for p in pre]
            blended = [(1 - leak) * s + leak * a for s, a in zip(state, act, strict=True)]
            state = [real(self.fit(v, fmt["state"], "state"), fmt["state"]) for v in blended]
            out.append(self.fit(inner(readout, [u, *state]), fmt["out"]))
        return out[1:]


def escapes(probe, nodes):
    """The nodes that saw a value outside their bound."""
    bounds = {node.name: node.bound for node in nodes}
    assert probe.tallies
    return {
        name: (tally, bounds[name])
        for name, tally in probe.tallies.items()
        if not bounds[name][0] <= tally[0] <= tally[1] <= bounds[name][1]
    }
