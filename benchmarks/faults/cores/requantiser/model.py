import numpy as np


def requantiser(x):
    odd = (x >> 20) & 1
    rounded = (x + 2**19 - 1 + odd) >> 20
    return np.clip(rounded, -32768, 32767)
