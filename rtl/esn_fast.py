"""A MyHDL generator of an echo state network specialised to one trained model.

It is crtl_esn_small's schedule with the program turned into logic: the state lives in registers, and each
multiplier selects among just the neurons that its rows read. `step` counts the clocks of a step, and rests one
past the last between steps.
"""

from typing import Any

import numpy as np
from myhdl import ConcatSignal, Signal, always, always_comb, block, intbv

from ..golden.esn import FixedEsn
from ..golden.formats import bits_for
from ..golden.precision import Precision, row_bounds
from .myhdl_blocks import Netlist, add, assemble, assign, multiply, register
from .myhdl_tools import bit, convert, signed, vector
from .parameters import Bits, format_parameters, literal, neuron_design, rounding_parameters, tanh_latency
from .row_packing import Packing

TOP = "crtl_esn_fast"
MODULES = ("crtl_step_control", "crtl_esn_neuron", "crtl_add_round", "crtl_serial_multiply")
_SELECT = 3  # clocks from a row's last term to its sum


def _write_delay(fixed: FixedEsn) -> int:
    """Clocks from a row's last term to its new state."""
    return _SELECT + 1 + 5 + tanh_latency(fixed.tanh, product_register=False)


def latency(fixed: FixedEsn, packing: Packing) -> int:
    """After the last state: its product, its lane's sum, the lanes' sum, u's term and the rounding."""
    return max(packing.words - 1 + _write_delay(fixed) + 4, fixed.format("in").width + 2) + 2


@block
def _table(step: Any, values: tuple[int, ...], y: Any) -> Any:
    @always_comb
    def table() -> None:
        y.next = values[step]

    return table


@block
def _select(index: Any, packed: Any, stride: int, y: Any) -> Any:
    """A shift by whole strides, which synthesises to a plain tree of multiplexers."""
    width, shifted = len(y), vector(len(packed))

    @always_comb
    def shift() -> None:
        shifted.next = packed >> (index * stride)

    @always_comb
    def select() -> None:
        y.next = shifted[width:].signed()

    return shift, select


@block
def _accumulate(clk: Any, enable: Any, first: Any, term: Any, total: Any) -> Any:
    so_far = signed(len(total))

    @always_comb
    def restart() -> None:
        so_far.next = 0 if first else total

    @always(clk.posedge)
    def accumulate() -> None:
        if enable:
            total.next = so_far + term

    return restart, accumulate


@block
def _store(clk: Any, clear: Any, step: Any, when: int, d: Any, q: Any) -> Any:
    @always(clk.posedge)
    def store() -> None:
        if clear:
            q.next = 0
        elif step == when:
            q.next = d

    return store


@block
def _sequence(clk: Any, rst: Any, start: Any, last: int, step: Any, finish: Any) -> Any:
    idle = last + 1

    @always(clk.posedge)
    def count() -> None:
        if rst or finish:
            step.next = idle
        elif start:
            step.next = 0
        elif step != idle:
            step.next = step + 1
        finish.next = not rst and step == last - 1

    return count


@block
def _accept(clk: Any, rst: Any, start: Any, data: Any, clear: Any, free: Any, y: Any, u: Any, wipe: Any) -> Any:
    @always(clk.posedge)
    def take() -> None:
        if start:
            u.next = y.signed() if free else data.signed()

    @always_comb
    def zero() -> None:
        wipe.next = rst or (start and clear)

    return take, zero


class _Builder(Netlist):
    def __init__(self, fixed: FixedEsn, precision: Precision, packing: Packing, clk: Any, rst: Any) -> None:
        super().__init__()
        self.fixed, self.precision, self.packing, self.clk, self.rst = fixed, precision, packing, clk, rst
        self.last, self.write_delay = latency(fixed, packing) - 2, _write_delay(fixed)
        self.step, self.u = vector((self.last + 1).bit_length()), signed(fixed.format("in").width)
        self.state_bits = fixed.format("state").width
        self.states = [signed(self.state_bits) for _ in range(fixed.size)]
        self.last_read = np.zeros(fixed.size, np.int64)
        self.bounds = np.array(row_bounds(fixed.weights[:, 1:], *fixed.nodes["state"].fitted))

    def sum_bits(self, rows: Any) -> int:
        """Wide enough for these rows' sums. Partial sums may wrap, and still end right."""
        return bits_for(self.bounds[0, rows].min(), self.bounds[1, rows].max())

    def table(self, entries: dict[int, int], y: Any = None) -> Any:
        """Zero on every other clock. Clock -1 is the time between steps."""
        values = tuple(int(entries.get(n, 0)) for n in (*range(self.last + 1), -1))
        return self.made(_table, signed(bits_for(min(values), max(values))) if y is None else y, self.step, values)

    def registered(self, d: Any) -> Any:
        return self.made(register, Signal(d.val), self.clk, True, d)

    def constants(self, entries: dict[int, int], y: Any = None) -> Any:
        """A table out of a register."""
        return self.registered(self.table({at - 1: value for at, value in entries.items()}, y))

    def select(self, entries: dict[int, Any], width: int) -> Any:
        """A register that takes the signal named for each clock, and on other clocks any of them."""
        choices = list({id(signal): signal for signal in entries.values()}.values())
        if len(choices) == 1:
            return self.registered(choices[0])
        number = {id(signal): n for n, signal in enumerate(choices)}
        stride, bits = 1 << width.bit_length(), (len(choices) - 1).bit_length()
        index = self.constants({at: number[id(signal)] for at, signal in entries.items()}, vector(bits))
        # Repeats in the unused places let synthesis drop their multiplexers.
        choices += choices[len(choices) - (1 << (bits - 1)) : 1 << (bits - 1)]
        padding = intbv(0)[stride - width :]
        packed = ConcatSignal(*(part for signal in choices[::-1] for part in (padding, signal)))
        return self.registered(self.made(_select, signed(width), index, packed, stride))

    def product(self, a: Any, b: Any) -> Any:
        return self.made(multiply, signed(len(a) + len(b)), self.clk, True, a, b)

    def plus(self, a: Any, b: Any) -> Any:
        return self.made(add, signed(max(len(a), len(b)) + 1), a, b)

    def mac(self, rows: np.ndarray, bits: int) -> Any:
        weights, operands, firsts = {}, {}, {}
        for row in rows:
            columns = np.flatnonzero(self.fixed.weights[row, 1:])
            columns = columns[np.argsort(self.packing.end[columns], kind="stable")]  # before they are overwritten
            first = int(self.packing.end[row]) - len(columns) + 1
            firsts[first + 2] = 1
            for at, column in enumerate(columns, first):
                weights[at + 1], operands[at] = self.fixed.weights[row, 1 + column], self.states[column]
                self.last_read[column] = max(self.last_read[column], at)
        term = self.product(self.constants(weights), self.select(operands, self.state_bits))
        return self.made(_accumulate, signed(bits), self.clk, True, self.constants(firsts, bit()), term)

    def lane(self, rows: np.ndarray) -> Any:
        """The new state of each of these rows, `write_delay` clocks after its last term."""
        fixed, macs, bits = self.fixed, self.packing.mac, self.sum_bits(rows)
        due = {int(self.packing.end[row]) + _SELECT: row for row in rows}
        busy = rows[fixed.weights[rows, 1:].any(axis=1)]
        sums = {mac: self.mac(busy[macs[busy] == mac], bits) for mac in np.unique(macs[busy])}
        if len(busy) < len(rows):
            sums[macs[np.setdiff1d(rows, busy)[0]]] = self.table({}, signed(bits))
        recurrent = self.select({at: sums[macs[row]] for at, row in due.items()}, bits)
        drive = self.product(self.constants({at: fixed.weights[row, 0] for at, row in due.items()}), self.u)
        if fixed.bias is not None:
            drive = self.plus(
                drive,
                self.constants({at + 1: int(fixed.bias[row]) << fixed.format("in").frac for at, row in due.items()}),
            )
        leaking = self.write_delay - _SELECT - 4
        old = self.select({at + leaking: self.states[row] for at, row in due.items()}, self.state_bits)
        frac, fresh = fixed.weight_format.frac, signed(self.state_bits)
        parameters = {
            **{"DOT_W": bits, "DOT_FRAC": frac + fixed.format("state").frac, "PRODUCT_REGISTER": 0},
            **{"DRIVE_W": len(drive), "DRIVE_FRAC": frac + fixed.format("in").frac},
            **neuron_design(fixed, self.precision)[0],
        }
        inputs = {"clk": self.clk, "rst": self.rst, "valid": "1'b0", "recurrent": recurrent, "drive": drive, "old": old}
        inputs["leak"] = literal(Bits(fixed.format("leak").width, fixed.leak))
        outputs = {"act_valid": bit(), "write": bit(), "next_state": fresh}
        self.instantiate("crtl_esn_neuron", parameters, inputs, outputs)
        return fresh

    def store(self, row: int, fresh: Any, wipe: Any) -> None:
        """A state that is still to be read when its successor arrives gets a second register."""
        when = int(self.packing.end[row]) + self.write_delay
        if self.last_read[row] > when:
            fresh = self.made(_store, signed(self.state_bits), self.clk, False, self.step, when, fresh)
        self.made(_store, self.states[row], self.clk, wipe, self.step, max(when, int(self.last_read[row])), fresh)

    def readout(self, rows: np.ndarray, fresh: Any) -> Any:
        weights = {int(self.packing.end[row]) + self.write_delay: self.fixed.weights[-1, 1 + row] for row in rows}
        enable, first = (self.constants({at + 1: 1 for at in times}, bit()) for times in (weights, [min(weights)]))
        term = self.product(self.constants(weights), fresh)
        return self.made(_accumulate, signed(self.sum_bits([-1])), self.clk, enable, first, term)

    def summed(self, terms: list[Any]) -> Any:
        half = len(terms) // 2
        return (
            self.made(add, Signal(terms[0].val), self.summed(terms[:half]), self.summed(terms[half:]))
            if half
            else terms[0]
        )


def generate(fixed: FixedEsn, precision: Precision, packing: Packing) -> str:
    """The Verilog module TOP, with the ports of crtl_esn but for the load port."""
    data, frac = fixed.format("in"), fixed.weight_format.frac

    @block
    def top(
        clk: Any,
        rst: Any,
        s_valid: Any,
        s_ready: Any,
        s_data: Any,
        s_clear: Any,
        s_free: Any,
        m_valid: Any,
        m_ready: Any,
        m_data: Any,
    ) -> Any:
        """Generated by chaosrtl from a trained echo state network."""
        net, start, finish, wipe = _Builder(fixed, precision, packing, clk, rst), bit(), bit(), bit()
        lanes = [(rows, net.lane(rows)) for rows in map(packing.rows_of, np.unique(packing.lane))]
        for rows, fresh in lanes:
            for row in rows:
                net.store(row, fresh, wipe)
        total = net.registered(net.summed([net.readout(rows, fresh) for rows, fresh in lanes]))
        weight = int(fixed.weights[-1, 0])
        weight_bits, y = bits_for(weight, weight), vector(data.width)
        u_term = signed(weight_bits + data.width)
        direct = (
            u_term
            if fixed.bias is None
            else net.plus(u_term, net.constants({net.last - 1: int(fixed.bias[-1]) << data.frac}))
        )
        serial = {
            "clk": clk,
            "start": net.constants({0: 1}, bit()),
            "a": literal(Bits(weight_bits, weight)),
            "b": net.u,
        }
        sizes = {
            "A_W": len(total),
            "A_FRAC": frac + fixed.format("state").frac,
            "B_W": len(direct),
            "B_FRAC": frac + data.frac,
        }
        rounding = sizes | format_parameters(OUT=data) | rounding_parameters(precision)
        control = {"clk": clk, "rst": rst, "s_valid": s_valid, "m_ready": m_ready, "finish": finish}
        handshake = {"s_ready": s_ready, "l_ready": bit(), "m_valid": m_valid, "start": start}
        terms = {"clk": clk, "a": total, "b": direct, "take": finish, "clear": rst}
        net.place(assign, y, m_data)
        net.place(_sequence, clk, rst, start, net.last, net.step, finish)
        net.place(_accept, clk, rst, start, s_data, s_clear, s_free, y, net.u, wipe)
        net.instantiate("crtl_step_control", {}, control, handshake)
        net.instantiate("crtl_serial_multiply", {"A_W": weight_bits, "B_W": data.width}, serial, {"product": u_term})
        net.instantiate("crtl_add_round", rounding, terms, {"y": y})
        return assemble(net)

    ports = *(bit() for _ in range(4)), vector(data.width), *(bit() for _ in range(4)), vector(data.width)
    return convert(lambda: top(*ports), TOP)
