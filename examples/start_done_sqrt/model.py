import math


def isqrt(x):
    return [math.isqrt(value) for value in x]
