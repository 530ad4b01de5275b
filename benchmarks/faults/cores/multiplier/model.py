def multiplier(a, b):
    return (a.astype(object) * b.astype(object)) >> 32
