"""Transactions as rows of 64-bit words, the form in which both drivers move them. Each port starts a new word."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..golden.jit import kernel
from ..rtl.parameters import concatenate
from .unit import Beats, Port, rows_of


def spans(ports: Sequence[Port]) -> Iterator[tuple[Port, int, int]]:
    """Each port with its first word and the word after its last."""
    first = 0
    for port in ports:
        yield port, first, first + (port.bits + 63) // 64
        first += (port.bits + 63) // 64


def word_count(ports: Sequence[Port]) -> int:
    return sum(end - first for _, first, end in spans(ports))


def to_words(value: int, count: int) -> np.ndarray:
    return np.frombuffer(value.to_bytes(8 * count, "little"), np.uint64)


def from_words(words: np.ndarray) -> int:
    return int.from_bytes(words.tobytes(), "little")


def pack(ports: Sequence[Port], beats: Beats) -> np.ndarray:
    """Pack the rows, and one more to drive while no input is offered: the first, mirrored within the port's range."""
    rows = rows_of(beats)
    words = np.empty((rows + 1, word_count(ports)), np.uint64)
    for port, first, end in spans(ports):
        values, width = beats[port.name].reshape(rows, port.count or 1), port.format.width
        low, high = port.range
        mirrored = high - (values[:1] - low)
        for part, target in ((values, words[:rows]), (mirrored, words[rows:])):
            if port.format.dtype == "int64":
                _pack(np.ascontiguousarray(part).view(np.uint64), width, target, first)
            else:
                for n, row in enumerate(part.tolist()):
                    target[n, first:end] = to_words(concatenate(row, [width] * len(row)), end - first)
    return words


def unpack(ports: Sequence[Port], words: np.ndarray) -> Beats:
    beats = {}
    for port, first, end in spans(ports):
        fmt = port.format
        values = np.empty((len(words), port.count or 1), fmt.dtype)
        if fmt.dtype == "int64":
            _unpack(words, first, fmt.width, fmt.signed, values)
        else:
            for n, row in enumerate(words[:, first:end]):
                fields = [from_words(row) >> (i * fmt.width) for i in range(values.shape[1])]
                values[n] = [fmt.wrapped(field) for field in fields]
        beats[port.name] = values.reshape(port.shape(len(words)))
    return beats


@kernel
def _pack(values: np.ndarray, width: int, words: np.ndarray, first: int) -> None:
    mask = ~np.uint64(0) >> np.uint64(64 - width)
    for n in range(len(values)):
        at, filled, word = first, 0, np.uint64(0)
        for i in range(values.shape[1]):
            value = values[n, i] & mask
            word |= value << np.uint64(filled)
            filled += width
            if filled >= 64:
                words[n, at] = word
                at, filled = at + 1, filled - 64
                word = value >> np.uint64(1) >> np.uint64(width - filled - 1)
        if filled:
            words[n, at] = word


@kernel
def _unpack(words: np.ndarray, first: int, width: int, signed: bool, values: np.ndarray) -> None:
    for n in range(len(values)):
        for i in range(values.shape[1]):
            at, shift = first + (i * width >> 6), i * width & 63
            field = words[n, at] >> np.uint64(shift)
            if shift + width > 64:
                field |= words[n, at + 1] << np.uint64(64 - shift)
            top = field << np.uint64(64 - width)
            values[n, i] = np.int64(top) >> (64 - width) if signed else np.int64(top >> np.uint64(64 - width))
