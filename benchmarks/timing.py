"""How each side of a comparison is timed."""

import time


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rates(*sides, rounds=5):
    """Items a second for each (items, work): a warm-up, then the best of several rounds taken in turn."""
    times = [[seconds(work) for _, work in sides] for _ in range(rounds + 1)][1:]
    return [items / min(column) for (items, _), column in zip(sides, zip(*times, strict=True), strict=True)]
