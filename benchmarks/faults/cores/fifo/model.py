def fifo(x):
    return x
