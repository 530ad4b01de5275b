def deep_fifo(x):
    return x
