def skid(x):
    return x
