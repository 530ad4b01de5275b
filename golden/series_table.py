"""The table inside a file: its header, and its rows without the titles and footers around them."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from statistics import mode

import numpy as np
import pandas as pd

from .errors import ChaosError
from .series_cells import Cells, counted, quoted
from .series_names import is_date_name, price_rank
from .series_text import Records, kind_of, split, spread

_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|avg|count|min|max|highest|lowest)\b", re.IGNORECASE)
_MAX_TITLE_ROWS = 1000


@dataclass(frozen=True)
class Table:
    header: list[str] | None
    body: Records
    # Column by column, the cells of rows spread over the whole body, and the kind of most of them.
    sample: list[list[str]]
    kinds: list[str]
    notes: list[str]

    def name(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def label(self, column: int) -> str:
        return f"column {quoted(self.name(column)) if self.name(column) else column}"

    def read(self, columns: Iterable[int]) -> dict[int, Cells]:
        """Whole columns. Only those asked for become strings, which is most of the time and memory."""
        ruler = self.body.separator.join(map(str, range(len(self.kinds))))
        frame = pd.read_csv(
            io.BytesIO("\n".join([ruler, *self.body.text]).encode()),
            sep=self.body.separator,
            usecols=sorted(set(columns)),
            index_col=False,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
        return {int(str(name)): Cells(frame[name].to_numpy(dtype=object), self.body.lines) for name in frame}


def _padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [list(column) for column in zip(*(_padded(row, width) for row in rows), strict=True)]


def _usual_kind(cells: list[str]) -> str:
    counts = Counter(map(kind_of, cells))
    # Ties go against text, so that junk in a short column is reported and not ignored.
    kind = max(("date", "time", "number", "text"), key=lambda name: counts[name])
    return kind if counts[kind] else "missing"


def _is_default_header(cells: list[str], below: list[str]) -> bool:
    """The 0,1,2 or ,0 that pandas writes above unnamed columns."""
    names = cells[1:] if cells[0] == "" else cells
    numbered = len(cells) > 1 and names == [str(index) for index in range(len(names))]
    return numbered and (cells[0] == "" or not any(cell.isdigit() for cell in below))


def _is_data(cells: list[str], kinds: list[str]) -> bool:
    """Whether a row at the top or the bottom of a file belongs to the table, even with faults in it."""
    pairs = list(zip(kinds, cells, strict=False))
    numbers = [cell for kind, cell in pairs if kind == "number"]
    has_number = any(kind_of(cell) == "number" for cell in numbers)
    if _SUMMARY.match(next(filter(None, cells), "")) and kinds[0] != "text":
        return False
    if "date" in kinds:
        date = _padded(cells, len(kinds))[kinds.index("date")]
        if kind_of(date) == "date":
            return len(cells) > 1
        return has_number and not is_date_name(date) and (not date or date[0].isdigit() or _has_fraction(cells))
    if any(kind_of(cell) == "text" for cell in numbers):
        # Benchmark headers number their columns: 0,1,2,OT.
        named = any(price_rank(cell) is not None or is_date_name(cell) for cell in cells)
        return has_number and not named and (kind_of(numbers[0]) == "number" or _has_fraction(numbers))
    return has_number or (bool(numbers) and all(cell and kind_of(cell) == "missing" for cell in numbers))


def _has_fraction(cells: list[str]) -> bool:
    return any(kind_of(cell) == "number" and not cell.isdigit() for cell in cells)


def _header_score(cells: list[str], kinds: list[str]) -> tuple[bool, bool, int] | None:
    """None for a row that cannot be the header."""
    names = [cell for kind, cell in zip(kinds, cells, strict=False) if kind == "number" and cell]
    filled = sum(map(bool, cells))
    if not names or _has_fraction(names) or (filled == 1 and cells[0] and len(kinds) - kinds.count("missing") > 1):
        return None
    priced = any(price_rank(name) is not None for name in names)
    return priced, any(map(is_date_name, cells)), -abs(filled - len(kinds))


def _find_header(records: Records, kinds: list[str]) -> tuple[int | None, int]:
    """The header's row, and the first row of data."""
    top = [records.cells(row) for row in range(min(len(records.text), 2))]
    if len(top) == 2 and _is_default_header(*top):
        return 0, 1
    best: tuple[tuple[bool, bool, int], int] | None = None
    start = None
    run = 0
    for row in range(min(len(records.text), _MAX_TITLE_ROWS)):
        cells = records.cells(row)
        if _is_data(cells, kinds):
            start = row if start is None else start
            run += 1
            if run == 5 or (best and any(best[0][:2])):
                break
        elif (score := _header_score(cells, kinds)) and (start is None or any(score[:2])):
            # Only a recognised header shows that the rows above it, which looked like data, were titles.
            best, start, run = max(best or (score, row), (score, row)), None, 0
    if start is None:
        raise ChaosError("has no rows of numbers")
    return best[1] if best else None, start


def _check_widths(body: Records, kinds: list[str], sample: list[list[str]], headed: bool) -> None:
    """Refuse rows whose cells may have slid into other columns."""
    width = len(kinds)
    expected = f"{'the header has' if headed else 'most rows have'} {width}"
    for row in np.flatnonzero(body.widths > width).tolist():
        if any(body.cells(row)[width:]):
            raise ChaosError(
                f"line {body.lines[row]} has {body.widths[row]} cells but {expected}; "
                "put quotes around cells that hold the separator"
            )
    # Some programs leave out empty cells at the end of a row, so only well-filled columns must be there.
    full = [c for c, cells in enumerate(sample) if kinds[c] == "number" and 2 * cells.count("") < len(cells)]
    for row in np.flatnonzero(body.widths <= max(full, default=0)).tolist():
        if body.widths[row] > 1 or kind_of(body.cells(row)[0]) == "number":
            raise ChaosError(
                f"line {body.lines[row]} has {counted(body.widths[row], 'cell')} but {expected}; complete or remove it"
            )


def find_table(records: Records) -> Table:
    count = len(records.text)
    rows = [records.cells(row) for row in spread(0, count, 200)]
    rows = [row for row in rows if {"number", "date"} & set(map(kind_of, row))]
    # From the bottom up, so that a title does not win a tie in a short file.
    width = mode(len(row) for row in reversed(rows)) if rows else 0
    kinds = [_usual_kind(cells) for cells in _columns([row for row in rows if len(row) == width], width)]
    if "number" not in kinds:
        raise ChaosError("has a header or title but no rows of data" if count == 1 else "has no column of numbers")

    header_row, start = _find_header(records, kinds)
    stop = count
    while not _is_data(records.cells(stop - 1), kinds):
        stop -= 1
    header = None if header_row is None else records.cells(header_row)
    if header is None and start == 0 and records.comment:
        names = split(records.comment.strip(), records.separator)
        header = names if len(names) == width and not _is_data(names, kinds) else None

    keep = np.zeros(count, dtype=bool)
    keep[start:stop] = True
    notes = []
    if skipped := start - (header_row is not None):
        notes.append(f"skipped {counted(skipped, 'line')} of titles above line {records.lines[start]}")
    if stop < count:
        notes.append(f"skipped the footer from line {records.lines[stop]}: {quoted(records.text[stop])}")
    if header_row is not None:
        # Downloads that were joined end to end repeat the header.
        repeats = (records.text[header_row], "\ufeff" + records.text[header_row])
        keep[[row for row, line in enumerate(records.text) if line in repeats]] = False
    text = list(compress(records.text, keep.tolist()))
    body = Records(text, records.lines[keep], records.widths[keep], records.separator, "")

    if header and records.separator == " " and len(header) > width:
        raise ChaosError(f"the header has {len(header)} words for {width} columns; quote names with spaces")
    width = len(header) if header else width
    sample = _columns([body.cells(row) for row in spread(0, len(text), 300)], width)
    kinds = [_usual_kind(cells) for cells in sample]
    _check_widths(body, kinds, sample, header is not None)
    return Table(header, body, sample, kinds, notes)
