import numpy as np

RATE = 24
BOXCAR = np.ones(RATE, np.int64)
TAPS = np.convolve(np.convolve(BOXCAR, BOXCAR), BOXCAR)


def cic(x, state):
    past = state.get("past", np.zeros(len(TAPS) - 1, np.int64))
    samples = np.concatenate([past, x])
    state["past"] = samples[len(x) :]
    return np.convolve(samples, TAPS, "valid")[RATE - 1 :: RATE]
