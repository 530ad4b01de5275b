"""Numbers as they are typed: decimal marks, digit groups, currency signs and K/M/B suffixes."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .series_cells import Cells, Group, shape_of

DECIMALS = ("point", "comma")

_MISSING = {"", ".", "..", "-", "--", "---", "?", "\u2013", "\u2014", "$-"}
_MISSING |= {"null", "nan", "-nan", "none", "na", "n/a", "#n/a", "n.a.", "<na>", "nd", "\\n"}
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[\u00a2-\u00a5\u20a0-\u20bf\uffe5元円]|kr\.?|zł|Kč|Rs\.?|Fr\.?"
    r"|USDT?|EUR|GB[PX]|JPY|CHF|CNY|RMB|CAD|AUD|NZD|HKD|SGD|INR|KRW|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|TRY|RUB)"
)
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(])? ?"
    r"(?P<digits>[.,]?0(?:[0.,' ]*0)?\.?)(?P<exponent>e[-+]?0+)? ?(?P<scale>[KMBT])? ?"
    rf"(?P<after>%|{_CURRENCY})?(?P<close>\))?",
    re.IGNORECASE,
)
_PLAIN = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
_SCALES = {"K": "e3", "M": "e6", "B": "e9", "T": "e12"}
# The middle branch is the Indian grouping, 12,34,567.
_DIGITS = {
    mark: re.compile(rf"(0*|0{{1,3}}(?:[{group}' ]000)+|00?(?:{group}00)+{group}000)(?:{point}(0*))?")
    for mark, point, group in (("point", r"\.", ","), ("comma", ",", r"\."))
}


@dataclass(frozen=True)
class Spelling:
    # For each decimal mark that fits: the Python literal, with 0 wherever a digit of the cell goes.
    literals: dict[str, str]
    unit: str


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


@lru_cache(maxsize=4096)
def number_spelling(shape: str) -> Spelling | None:
    match = _NUMBER.fullmatch(shape.translate(_PLAIN).strip()) if len(shape) < 100 else None
    if not match or (match["exponent"] and match["scale"]):
        return None
    signs = "".join(match[part] or "" for part in ("open", "sign", "inner", "close"))
    if signs not in ("", "+", "-", "()"):
        return None
    sign = "-" if signs in ("-", "()") else ""
    power = match["exponent"] or _SCALES.get((match["scale"] or "").upper(), "")
    literals = {
        mark: f"{sign}{'0' * parts[1].count('0')}.{parts[2] or ''}{power}"
        for mark, pattern in _DIGITS.items()
        if (parts := pattern.fullmatch(match["digits"]))
    }
    return Spelling(literals, (match["before"] or match["after"] or "").upper()) if literals else None


def decimal_votes(columns: Iterable[list[Group]]) -> Counter[str]:
    """How many cells can be read with only one of the two marks."""
    votes: Counter[str] = Counter()
    for column in columns:
        for group in column:
            spelling = number_spelling(group.shape)
            if spelling and len(spelling.literals) == 1:
                votes[next(iter(spelling.literals))] += len(group.rows)
            elif _two_readings(group):
                # Nobody groups 0123 as 0,123.
                zeros = int((group.chars[:, group.shape.index("0")] == ord("0")).sum())
                votes["comma" if "," in group.shape else "point"] += zeros
    return +votes


def _two_readings(group: Group) -> bool:
    spelling = number_spelling(group.shape)
    return spelling is not None and len(set(spelling.literals.values())) > 1


def ambiguous_row(column: list[Group]) -> int | None:
    """The first cell like 1.234 or 1,234, whose value depends on the decimal mark."""
    return next((int(group.rows[0]) for group in column if _two_readings(group)), None)


def looks_like_plain_decimals(column: list[Group]) -> bool:
    """True for 1.234 as programs write it. Beside 987, it may well be a thousand and more."""
    shapes = [re.sub(r"[^0.,]", "", group.shape) for group in column]
    return "000" not in shapes and not any("," in shape for shape in shapes)


def fits_mark(cell: str, mark: str) -> bool:
    spelling = number_spelling(shape_of(cell))
    return spelling is not None and mark in spelling.literals


def parse_numbers(cells: Cells, column: list[Group], mark: str, label: str) -> NDArray[np.float64]:
    """The values of a column, with NaN for its missing cells."""
    values = np.full(len(cells.text), np.nan)
    unit = ""
    for group in column:
        if is_missing(group.shape):
            continue
        row = int(group.rows[0])
        spelling = number_spelling(group.shape)
        if spelling is None:
            raise cells.error(row, f"in {label} is not a number; correct or empty it, or change --column")
        if mark not in spelling.literals:
            raise cells.error(row, f"in {label} is not a number with a decimal {mark}; correct it, or change --decimal")
        if unit and spelling.unit not in ("", unit):
            raise cells.error(row, f"in {label} is not in {unit} like the rows above; use one unit")
        unit = unit or spelling.unit
        literal = np.frombuffer(spelling.literals[mark].encode(), np.uint8)
        digits = [offset for offset, char in enumerate(group.shape) if char == "0"]
        text = np.tile(literal, (len(group.rows), 1))
        text[:, np.flatnonzero(literal == ord("0"))] = group.chars[:, digits]
        with np.errstate(over="ignore"):
            values[group.rows] = text.view(f"S{len(literal)}").ravel().astype(np.float64)
    if np.isinf(values).any():
        raise cells.error(int(np.isinf(values).argmax()), f"in {label} is too large for a 64-bit float")
    return values
