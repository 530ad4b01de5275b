"""Steps a second of an echo state network with 10% density on Mackey-Glass, from floats to floats."""

import numpy as np
from timing import rates

from chaosrtl.golden import Esn, EsnSettings, Precision, fixed_esn, load_task, quantise, to_real, train_esn
from chaosrtl.golden.forecasting import PORT_FORMAT as PORT


def network(neurons, steps):
    task = load_task("mackey_glass")
    esn = Esn.from_arrays(train_esn(task, EsnSettings(neurons)).arrays)
    fixed = fixed_esn(esn, Precision(PORT))
    return esn, fixed, np.resize(task.scaled, steps), lambda u: to_real(fixed(quantise(u, PORT)), PORT)


def against_reservoirpy(neurons, steps):
    """The fastest of dense and sparse, in double and single precision. Their readout is one matrix product."""
    from reservoirpy.nodes import Reservoir
    from scipy.sparse import csr_array

    esn, _, u, ours = network(neurons, steps)

    def peer(layout, dtype):
        w_in, w, x = (values.astype(dtype) for values in (esn.w_in[:, None], esn.w_res, u[:, None]))
        node = Reservoir(W=layout(w), Win=w_in, lr=esn.leak, bias=0.0, dtype=dtype)
        node.initialize(x)

        def run():
            node.state = {"out": np.zeros(neurons, dtype)}
            return node.run(x) @ esn.w_out[1:] + esn.w_out[0] * u

        assert np.abs(run() - ours(u)).max() < 1e-3
        return steps, run

    peers = [peer(layout, dtype) for layout in (np.asarray, csr_array) for dtype in (np.float64, np.float32)]
    first, *others = rates((steps, lambda: ours(u)), *peers)
    return first, max(others)


def against_apytypes():
    """The same bits. Padded sparse rows and a table of every tanh value suit them better than @ and the polynomial."""
    from apytypes import APyFixed, APyFixedArray, OverflowMode, QuantizationMode

    _, fixed, u, ours = network(100, 20_000)
    pre, act, state, leak = (fixed.format(name) for name in ("pre", "act", "state", "leak"))

    def array(raw, fmt):
        return APyFixedArray(raw, int_bits=fmt.int_bits, frac_bits=fmt.frac)

    def cast(value, fmt):
        return value.cast(fmt.int_bits, fmt.frac, QuantizationMode.RND, OverflowMode.SAT)

    dense = fixed.weights[:-1, 1:]
    columns = np.argsort(dense == 0, axis=1)[:, : np.count_nonzero(dense, axis=1).max()].copy()
    w_in, w_res = (
        array(w, fixed.weight_format) for w in (fixed.weights[:-1, 0], np.take_along_axis(dense, columns, 1))
    )
    w_u, w_out = array(fixed.weights[-1], fixed.weight_format)[0], array(fixed.weights[-1, 1:], fixed.weight_format)
    rate = APyFixed(fixed.leak, int_bits=leak.int_bits, frac_bits=leak.frac)
    table = np.roll(fixed.tanh(np.arange(pre.min_raw, pre.max_raw + 1)), pre.min_raw)
    signed, few = state.wrapped(np.arange(1 << state.width)), u[:2000]

    def theirs():
        s, out = array(np.zeros(fixed.size, np.int64), state), []
        for x in APyFixedArray.from_float(few, int_bits=PORT.int_bits, frac_bits=PORT.frac):
            operands = array(signed[s.to_bits(numpy=True)][columns], state)
            bits = table[cast((w_res * operands).sum(1) + w_in * x, pre).to_bits(numpy=True)]
            s = cast(s + (array(bits, act) - s) * rate, state)
            out.append(float(cast(w_out @ s + w_u * x, PORT)))
        return out

    assert np.array_equal(theirs(), ours(few))
    return rates((len(u), lambda: ours(u)), (len(few), theirs))


ROWS = {
    "esn_golden_vs_reservoirpy": lambda: against_reservoirpy(100, 20_000),
    "esn_large_vs_reservoirpy": lambda: against_reservoirpy(1000, 2000),
    "esn_golden_vs_apytypes": against_apytypes,
}
