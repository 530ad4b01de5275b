import numpy as np

WINDOW = 600


def moving_sum(x, state):
    past = state.get("past", np.zeros(WINDOW, np.int64))
    samples = np.concatenate([past, x])
    state["past"] = samples[-WINDOW:]
    totals = np.cumsum(samples)
    return totals[WINDOW:] - totals[:-WINDOW]
