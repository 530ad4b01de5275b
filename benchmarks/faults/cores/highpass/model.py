import numpy as np

TAPS = [3, -6, 10, -13, 16, -18, 18, -16, 13, -10, 6, -3]


def highpass(x):
    return np.convolve(x, TAPS)[: len(x)]
