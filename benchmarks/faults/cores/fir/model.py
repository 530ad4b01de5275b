import numpy as np

HALF = [212, 489, 1034, 1768, 2553, 3180, 3548, 3728]


def fir(x):
    total = np.convolve(x, HALF + HALF[::-1])[: len(x)]
    return (total + 2**15) >> 16
