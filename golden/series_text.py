"""From a file to its records: the lines that hold something, and the separator between cells."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, pairwise
from pathlib import Path
from statistics import mode

import numpy as np

from .errors import ChaosError
from .series_cells import Ints, quoted, shape_of
from .series_dates import date_spelling, is_time
from .series_numbers import fits_mark, is_missing, number_spelling

MAX_BYTES = 512 * 2**20
MAX_LINES = 10_000_000

# A separator that no text holds, for files of one column.
_UNSPLIT = "\x1f"
# Spreadsheets start cells with # too: #N/A, #VALUE! and the #### of a narrow column.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|#*[,;\t])", re.IGNORECASE)
_BLANK = " \t,;|\u00a0\f\x1a\ufeff"


@dataclass(frozen=True)
class Records:
    text: list[str]
    lines: Ints
    widths: Ints
    separator: str
    # The last comment above the first record, where numpy.savetxt puts the header.
    comment: str

    def cells(self, row: int) -> list[str]:
        return split(self.text[row], self.separator)


def split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def kind_of(cell: str) -> str:
    """One of missing, number, date, time and text."""
    return _kind_of_shape(shape_of(cell))


@lru_cache(maxsize=4096)
def _kind_of_shape(shape: str) -> str:
    if is_missing(shape):
        return "missing"
    if number_spelling(shape):
        return "number"
    if is_time(shape):
        return "time"
    return "date" if date_spelling(shape) else "text"


def spread(start: int, stop: int, count: int) -> list[int]:
    """Up to `count` rows, evenly spaced, with both ends among them."""
    return np.linspace(start, stop - 1, min(count, stop - start)).round().astype(int).tolist()


def _read_lines(path: Path) -> list[str]:
    too_large = f"is larger than the limit of {MAX_BYTES >> 20} MiB and {MAX_LINES:,} lines; save a part of it"
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ChaosError(too_large)
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            # A pipe reports no size.
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ChaosError(f"cannot be read: {(error.strerror or str(error)).lower()}") from None
    if len(text) > MAX_BYTES or text.count("\n") > MAX_LINES:
        raise ChaosError(too_large)
    if "\0" in text or _UNSPLIT in text or re.search(r"[\x01-\x08\x0e-\x19]", text[:4096]):
        raise ChaosError("is not UTF-8 text (a workbook, an archive or UTF-16?); save it as CSV UTF-8")
    if re.match(r'\s*(\{\s*"|\[\s*[\[{]|<(!doctype|html|\?xml))', text, re.IGNORECASE):
        raise ChaosError("holds JSON, HTML or XML, not a table; save the data as CSV")
    return text.split("\n")


def _readable_share(rows: list[list[str]]) -> float:
    """The share of cells that are not text, counting rows without a number or a date as all text."""
    kinds = [Counter(map(kind_of, row)) for row in rows if len(row) > 1]
    return sum(1 - k["text"] / k.total() for k in kinds if k["number"] or k["date"]) / len(rows)


def _separator(sample: list[str], decimal: str | None) -> str:
    tables = {mark: [split(line, mark) for line in sample] for mark in ("\t", ";", "|", ",", " ", _UNSPLIT)}
    shares = {mark: _readable_share(rows) for mark, rows in tables.items()}
    numbers = [row for row, cells in enumerate(tables[_UNSPLIT]) if kind_of(cells[0]) == "number"]
    shares[_UNSPLIT] = len(numbers) / len(sample)
    for mark in "\t;|":
        # These never occur inside a number or a date, as commas and spaces do.
        if shares[mark] and 2 * sum(len(row) > 1 for row in tables[mark]) >= len(sample):
            return mark
    best = max((_UNSPLIT, ",", " ", ";", "\t", "|"), key=lambda mark: shares[mark])
    if not shares[best]:
        return ","
    if best != _UNSPLIT:
        return best

    # Every line reads as one number, but 1,5 and 100 200 are also two cells each.
    for mark in ", ":
        widths = [len(tables[mark][row]) for row in numbers]
        if max(widths) == 1 or not all(kind_of(cell) == "number" for cell in tables[mark][numbers[0]]):
            continue
        if numbers[0] > 0:
            names = tables[mark][numbers[0] - 1]
            return mark if len(names) == mode(widths) > 1 else _UNSPLIT
        if min(widths) != max(widths):
            continue
        if mark == " " or decimal == "point":
            return mark
        if decimal is None or not fits_mark(sample[0], "comma"):
            raise ChaosError(
                f"{quoted(sample[0])} may be one number or {widths[0]} columns; give --decimal point for "
                "columns, --decimal comma for a decimal comma, or add a header"
            )
    return _UNSPLIT


def _is_wrapped(sample: list[str]) -> bool:
    """A spreadsheet that opened the file with the wrong separator saves each line as one quoted cell."""
    wrapped = all(re.fullmatch(r'"([^"]|"")+"', line) for line in sample)
    return wrapped and not any(kind_of(line[1:-1]) == "number" for line in sample)


def _join_quoted(text: list[str], lines: Ints, separator: str) -> tuple[list[str], Ints, list[int]]:
    """Rejoin the records whose quoted cells hold line breaks."""
    # The extra line is swallowed only by a quote that never closes.
    reader = csv.reader([*text, "end"], delimiter=separator, skipinitialspace=True)
    starts, widths = [0], []
    try:
        for cells in reader:
            starts.append(reader.line_num)
            widths.append(len(cells))
    except csv.Error:
        raise ChaosError(f"line {lines[starts[-1]]}: a quote is never closed, or a cell is too long") from None
    if starts[-2] != len(text):
        raise ChaosError(f"line {lines[starts[-2]]}: a quote is never closed")
    if len(widths) - 1 < len(text):
        text = [" ".join(text[start:stop]) for start, stop in pairwise(starts[:-1])]
    return text, lines[starts[:-2]], widths[:-1]


def read_records(path: Path, decimal: str | None) -> Records:
    raw = _read_lines(path)
    blank = _BLANK + '"'
    keep = np.array([bool(line.strip(blank)) for line in raw])
    comments = [row for row, line in enumerate(raw) if line[:1] == "#" and _COMMENT.match(line)]
    keep[comments] = False
    if not keep.any():
        raise ChaosError("holds only comments" if comments else "is empty")
    lines = np.flatnonzero(keep) + 1
    above = [raw[row].lstrip("# ") for row in comments if row < lines[0]]
    text = list(compress(raw, keep.tolist()))
    longest = max(text, key=len)
    if len(longest) > csv.field_size_limit():
        raise ChaosError(f"line {lines[text.index(longest)]} is longer than {csv.field_size_limit():,} characters")

    head = min(len(text), 40)
    rows = [*range(head), *spread(head, len(text), 160)]
    if _is_wrapped([text[row] for row in rows]):
        text = [split(line, _UNSPLIT)[0] for line in text]
    separator = _separator([text[row].strip(" ") for row in rows], decimal)
    if separator in (" ", _UNSPLIT):
        text = [line.strip() for line in text]
    if separator == " " or any('"' in line for line in text):
        text, lines, widths = _join_quoted(text, lines, separator)
    else:
        widths = [line.count(separator) + 1 for line in text]
    return Records(text, lines, np.array(widths), separator, above[-1] if above else "")
