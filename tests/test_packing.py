"""Ports as 64-bit words, and the values driven onto them."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import ends, formats, raws, vectors

from chaosrtl.golden.formats import Format
from chaosrtl.tb.packing import pack, unpack
from chaosrtl.tb.unit import Channel, Port
from chaosrtl.tb.values import corner_beats, input_count, numbered_beats, random_values

any_format = formats(1, 64) | formats(60, 66) | formats(65, 200)
counts = st.none() | st.integers(1, 9)


def words_of(port, row, invert=False):
    width = port.format.width
    whole = sum(value % 2**width * 2 ** (width * i) for i, value in enumerate(row))
    whole = 2**port.bits - 1 - whole if invert else whole
    return [whole // 2**at % 2**64 for at in range(0, port.bits, 64)]


def check_packing(rows_by_port):
    ports, rows = list(rows_by_port), len(next(iter(rows_by_port.values())))
    beats = {p.name: np.array(v, p.format.dtype).reshape(p.shape(rows)) for p, v in rows_by_port.items()}
    words = pack(ports, beats)
    assert words.tolist() == [
        [word for port, values in rows_by_port.items() for word in words_of(port, values[n % rows], n == rows)]
        for n in range(rows + 1)
    ]
    back = unpack(ports, words[:-1])
    assert {k: (v.dtype, v.tolist()) for k, v in back.items()} == {k: (v.dtype, v.tolist()) for k, v in beats.items()}


def check_range(port, values):
    low, high = port.limits or ends(port.format)
    assert values.shape == port.shape(len(values))
    assert low <= int(values.min()) <= int(values.max()) <= high, port


@given(st.data(), st.lists(st.tuples(any_format, counts), min_size=1, max_size=3))
def test_packing_against_python_integers(data, shapes):
    ports = [Port(f"p{n}", *shape) for n, shape in enumerate(shapes)]
    check_packing({p: [data.draw(vectors(p.format, p.count or 1)) for _ in range(2)] for p in ports})


@pytest.mark.parametrize("signed", [True, False])
def test_packing_at_every_width_and_word_offset(signed):
    for width in range(1, 131):
        port = Port("p", Format(width, 0, signed), 65)
        low, high = ends(port.format)
        check_packing({port: [[low, high] * 32 + [low], [high, low + 1] * 32 + [high]]})


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("count", [None, 3])
def test_random_values_fill_the_range_at_every_width(signed, count):
    for width in (*range(1, 72), 127, 128, 129, 500):
        port = Port("p", Format(width, 0, signed), count)
        values, (low, high) = random_values(port, np.random.default_rng(width), 600), ends(port.format)
        check_range(port, values)
        assert (values.min(), values.max(), values.dtype) == (low, high, port.format.dtype), port


@given(st.data(), any_format, counts, st.booleans(), st.integers(0, 2**32))
def test_stimulus_stays_within_limits(data, fmt, count, limited, seed):
    limits = tuple(sorted(data.draw(raws(fmt)) for _ in range(2))) if limited else None
    port, rng = Port("p", fmt, count, limits), np.random.default_rng(seed)
    check_range(port, random_values(port, rng, 100))
    check_range(port, corner_beats(Channel((port,)), rng)["p"])


def test_random_values_follow_their_seed():
    port = Port("p", Format(19, 16), 4)
    first, again, other = (random_values(port, np.random.default_rng(s), 50).tolist() for s in (1, 1, 2))
    assert first == again != other


def test_numbered_beats_are_every_input_once():
    channel = Channel((Port("a", Format(2), 2), Port("b", Format(8), limits=(3, 5))))
    beats = numbered_beats(channel, np.arange(input_count(channel)))
    rows = sorted(map(tuple, np.c_[beats["a"], beats["b"]].tolist()))
    assert rows == list(itertools.product(range(-2, 2), range(-2, 2), range(3, 6)))
