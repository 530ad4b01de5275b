"""Spellings of dates and times: where each field of a cell lies, and the moment that it names."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .series_cells import Group, Ints, folded

DATE_ORDERS = ("dmy", "mdy", "ymd")

Span = tuple[int, int]
Stamps = NDArray[np.datetime64]

# English, Spanish, Portuguese, French, German, Italian and Dutch; any prefix of 3 letters or more fits.
_MONTHS = (
    "january enero janeiro janvier januar gennaio januari",
    "february febrero fevereiro fevrier februar febbraio februari",
    "march marzo marco mars marz mrz maart mrt",
    "april abril avril aprile",
    "may mayo maio maggio mei",
    "june junio junho juin juni giugno",
    "july julio julho juillet juli luglio",
    "august agosto aout augustus",
    "september septiembre setembro septembre settembre",
    "october octubre outubro octobre oktober ottobre",
    "november noviembre novembro novembre",
    "december diciembre dezembro decembre dezember dicembre",
)
_FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|at|de|[年月日]")
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
_ZONE = (
    r"(?: ?(?P<zone>(?i:z|utc|gmt|msk)|[A-Z]{1,3}T)\b)?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hour>00?):?(?P<zone_minute>00)?)?(?: ?\([^()]*\)| ?\[?\w+/[\w/]+\]?)?"
)
_CLOCK = re.compile(
    r"(?:^|[Tt_ ])(?P<hour>00?):(?P<minute>00)(?::(?P<second>00)(?:[.,](?P<fraction>0+))?)?"
    r"(?: ?(?P<half>[AaPp])\.?[Mm]\.?)?" + _ZONE
)
_COMPACT_CLOCK = re.compile(
    r"(?<=^0{8})[Tt_ ]?(?P<hour>00)(?P<minute>00)(?P<second>00)?(?P<fraction>000)?" + _ZONE + " *$"
)


@dataclass(frozen=True)
class Spelling:
    # For each order that fits: the offsets of the fields y, m, d or q (quarter).
    orders: dict[str, dict[str, Span]]
    named_month: int | None
    clock: re.Match[str] | None


def _month(word: str) -> int | None:
    fits = [n for n, names in enumerate(_MONTHS, 1) if len(word) > 2 and f" {word}" in f" {names}"]
    return fits[0] if len(fits) == 1 else None


def is_time(shape: str) -> bool:
    return _CLOCK.fullmatch(shape) is not None


def _layouts(pattern: str) -> dict[str, str]:
    """The field of each digit run, by order. `pattern` has 4 for a year, 2 for a short run, M and Q."""
    fixed = {"422": "ymd", "4M2": "yd", "2M4": "dy", "M24": "dy", "M22": "dy", "42": "ym", "24": "my"}
    fixed |= {"M4": "y", "4M": "y", "M2": "y", "4": "y", "4Q2": "yq", "Q24": "qy"}
    if pattern in fixed:
        return dict.fromkeys(DATE_ORDERS, fixed[pattern])
    return {
        "224": {"dmy": "dmy", "mdy": "mdy"},
        "222": {order: order for order in DATE_ORDERS},
        "2M2": {"dmy": "dy", "ymd": "yd"},
    }.get(pattern, {})


@lru_cache(maxsize=4096)
def date_spelling(shape: str) -> Spelling | None:
    # Without a month name or a time, 10,1.25 is two numbers and not a date.
    if len(shape) > 80 or ("," in shape and not re.search(r"[^\W\d]|:", shape)):
        return None
    clock = _CLOCK.search(shape) or _COMPACT_CLOCK.search(shape)
    if clock:
        shape = shape[: clock.start()] + " " * len(clock[0]) + shape[clock.end() :]
    spans: list[Span] = []
    pattern, named_month = "", None
    for token in re.finditer(r"0+|[^\W\d_]+|[^-/.,'\s]", shape):
        word, start = folded(token[0]), token.start()
        if word.startswith("0"):
            for size in {8: (4, 2, 2), 6: (4, 2), 4: (4,), 2: (2,), 1: (1,)}.get(len(word), ()):
                spans.append((start, start + size))
                pattern += "4" if size == 4 else "2"
                start += size
            if start != token.end():
                return None
        elif month := _month(word):
            pattern, named_month = pattern + "M", month
        elif word == "q":
            pattern += "Q"
        elif not (_FILLER.fullmatch(word) or (word == "m" and pattern == "4")):
            return None
    orders = {order: dict(zip(names, spans, strict=True)) for order, names in _layouts(pattern).items()}
    orders = {order: fields for order, fields in orders.items() if fields["y"][1] - fields["y"][0] > 1}
    return Spelling(orders, named_month, clock) if orders else None


def _clock_field(group: Group, clock: re.Match[str], name: str) -> Ints:
    # A field that is absent has the span (-1, -1), which reads as 0.
    return group.integers(clock.span(name))


def time_of_day(group: Group, clock: re.Match[str]) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """Microseconds since midnight, microseconds ahead of UTC, and which cells hold a real time."""
    hour, minute, second = (_clock_field(group, clock, name) for name in ("hour", "minute", "second"))
    valid = ((hour < 24) | ((hour == 24) & (minute == 0))) & (minute < 60) & (second < 61)
    if half := clock.groupdict().get("half"):
        valid &= hour <= 12
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    start, end = clock.span("fraction")
    places = min(end - start, 6)
    micros = group.integers((start, start + places)) * 10 ** (6 - places)
    ahead = _clock_field(group, clock, "zone_hour") * 60 + _clock_field(group, clock, "zone_minute")
    ahead = (-ahead if clock["sign"] == "-" else ahead) + 60 * _ZONES.get(clock["zone"] or "", 0)
    return ((hour * 60 + minute) * 60 + second) * 10**6 + micros, ahead * 60 * 10**6, valid


def _full_years(short: Ints) -> Ints:
    """Two-digit years as the shortest span that holds them all, ending between 1950 and 2049."""
    present = np.unique(short)
    newest = int(present[np.diff(present, append=present[0] + 100).argmax()])
    return newest + (2000 if newest < 50 else 1900) - (newest - short) % 100


def calendar_days(column: list[tuple[Group, Spelling]], order: str) -> Stamps:
    """The day of every cell in one date order, with NaT where no such day exists."""
    size = sum(len(group.rows) for group, _ in column)
    year, month, day = np.zeros(size, np.int64), np.zeros(size, np.int64), np.ones(size, np.int64)
    short = np.zeros(size, dtype=bool)
    for group, spelling in column:
        fields = spelling.orders.get(order)
        if fields is None:
            continue
        year[group.rows] = group.integers(fields["y"])
        short[group.rows] = fields["y"][1] - fields["y"][0] == 2
        if "q" in fields:
            month[group.rows] = 3 * group.integers(fields["q"]) - 2
        else:
            month[group.rows] = group.integers(fields["m"]) if "m" in fields else spelling.named_month or 1
        if "d" in fields:
            day[group.rows] = group.integers(fields["d"])
    if short.any():
        year[short] = _full_years(year[short])
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(valid, days, np.datetime64("NaT", "D"))


def numeric_style(cell: str) -> str | None:
    """How a bare number would be a date: as 'digits' (yyyymmdd and the like), 'epoch' or 'serial'."""
    month, day = "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
    if re.fullmatch(rf"(1[6-9]|20)\d\d({month}({day}([0-2]\d[0-5]\d([0-5]\d)?)?)?)?(\.0)?", cell):
        # 1601010000 is an epoch: yyyymmddhh is left out of the pattern for that reason.
        return "digits"
    if re.fullmatch(r"(\d{9,10}|\d{12,13}|\d{15,16}|\d{18,19})(\.\d*)?", cell):
        return "epoch"
    return "serial" if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", cell) else None


def counted_stamps(numbers: NDArray[np.float64], style: str) -> Stamps:
    """Unix times in s, ms, us or ns, or spreadsheet day numbers; NaT for what is out of range."""
    if style == "serial":
        micros = np.round((numbers - 25569) * 86400) * 1e6
    else:
        size = np.abs(numbers)
        micros = numbers * np.select([size < 1e11, size < 1e14, size < 1e17], [1e6, 1e3, 1.0], 1e-3)
    valid = np.abs(micros) < 5e15
    stamps = np.round(np.where(valid, micros, 0)).astype(np.int64).astype("datetime64[us]")
    return np.where(valid, stamps, np.datetime64("NaT", "us"))
