import numpy as np


def divider(a, b):
    quotient = np.where(b == 0, 2**24 - 1, a // np.maximum(b, 1))
    return quotient, a - quotient * b
