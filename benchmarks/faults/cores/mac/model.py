import numpy as np


def mac(a, b, state):
    total = state.get("total", 0) + np.cumsum(a * b)
    total = (total + 2**47) % 2**48 - 2**47
    terms = (state.get("terms", 0) + np.arange(1, len(a) + 1)) % 2**32
    state.update(total=total[-1], terms=terms[-1])
    return total, terms
