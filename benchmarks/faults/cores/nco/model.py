import numpy as np


def nco(tuning):
    phase = (np.cumsum(tuning) - tuning) % 2**32
    return np.where(phase < 2**31, phase, 2**32 - 1 - phase) >> 15
