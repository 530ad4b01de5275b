"""A column of text cells, grouped by spelling.

A million cells have only a few shapes once every digit is written as 0. Each shape is parsed once
with regular expressions, and NumPy then takes the digits of all its cells at the same offsets.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import ChaosError

Ints = NDArray[np.int64]

_ZEROS = bytes.maketrans(b"123456789", b"000000000")


@dataclass(frozen=True)
class Cells:
    text: NDArray[np.object_]
    lines: Ints

    def error(self, row: int, complaint: str) -> ChaosError:
        return ChaosError(f"line {self.lines[row]}: {quoted(self.text[row])} {complaint}")


@dataclass(frozen=True)
class Group:
    """The cells of one shape: their rows, and one byte per character of each."""

    shape: str
    rows: Ints
    chars: NDArray[np.uint8]

    def integers(self, span: tuple[int, int]) -> Ints:
        total = np.zeros(len(self.rows), dtype=np.int64)
        for offset in range(*span):
            total = total * 10 + (self.chars[:, offset] - ord("0"))
        return total


def shape_of(text: str) -> str:
    return text.encode().translate(_ZEROS).decode()


def groups(cells: Cells) -> list[Group]:
    """The groups in order of first appearance, so the first bad group holds the first bad line."""
    shapes = shape_of("\n".join(cells.text.tolist())).split("\n")
    codes, distinct = pd.factorize(np.array(shapes, dtype=object))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    found = []
    for shape, rows in zip(distinct, members, strict=True):
        packed = "".join(cells.text[rows].tolist()).encode("ascii", "replace")
        found.append(Group(shape, rows, np.frombuffer(packed, np.uint8).reshape(len(rows), len(shape))))
    return found


def folded(text: str) -> str:
    """Lower case without accents."""
    return "".join(c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c))


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return repr(text if len(text) <= 40 else text[:37] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], limit: int = 8) -> str:
    return ", ".join(items[:limit]) + (", ..." if len(items) > limit else "")
