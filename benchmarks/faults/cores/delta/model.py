import numpy as np


def delta(x, state):
    change = np.diff(x, prepend=state.get("newest", 0))
    index = np.arange(len(x))
    last_change = np.maximum.accumulate(np.where(change != 0, index, -1 - state.get("repeats", 0)))
    repeats = np.minimum(index - last_change, 1023)
    state.update(newest=x[-1], repeats=repeats[-1])
    return change, repeats
