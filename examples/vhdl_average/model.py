import numpy as np


def average(sample):
    return np.convolve(sample, [1, 1, 1, 1])[: len(sample)] >> 2
