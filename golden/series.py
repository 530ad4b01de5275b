"""Price and time-series files, read as people save them. docs/series.md lists the conventions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import ChaosError, unknown
from .series_calendar import distinct, read_dates
from .series_cells import Cells, Group, Ints, counted, groups
from .series_columns import (
    DateColumns,
    check_one_ticker,
    date_cells,
    default_column,
    find_dates,
    named_column,
    numeric_columns,
    ticker_columns,
)
from .series_dates import DATE_ORDERS, Stamps
from .series_numbers import DECIMALS, ambiguous_row, decimal_votes, looks_like_plain_decimals, parse_numbers
from .series_table import Table, find_table
from .series_text import read_records

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Series:
    """One column of a file, oldest first, with its gaps interpolated linearly."""

    name: str
    column: str | None
    column_index: int
    values: Floats
    dates: Stamps | None
    missing_rows: int
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "column_index": self.column_index,
            "rows": len(self.values),
            "missing_rows": self.missing_rows,
            "oldest_date": None if self.dates is None else _iso(self.dates[0]),
            "oldest_price": float(self.values[0]),
            "newest_date": None if self.dates is None else _iso(self.dates[-1]),
            "newest_price": float(self.values[-1]),
            "notes": list(self.notes),
        }


def read_series(
    path: str | PathLike[str], column: str | None = None, date_order: str | None = None, decimal: str | None = None
) -> Series:
    """Read one column: `column` is a header name in any case or a 0-based index, by default the price."""
    with _naming(path):
        table = _open(Path(path), date_order, decimal)
        dates = find_dates(table)
        index, notes = default_column(table, dates) if column is None else (named_column(table, column), [])
        return _read(Path(path).name, table, dates, [index], date_order, decimal, notes)[0]


def read_channels(
    path: str | PathLike[str], date_order: str | None = None, decimal: str | None = None, columns: Sequence[str] = ()
) -> list[Series]:
    """Read these columns, or every numeric one. All have the same rows."""
    with _naming(path):
        table = _open(Path(path), date_order, decimal)
        dates = find_dates(table)
        indices = [*dict.fromkeys(named_column(table, column) for column in columns)] or numeric_columns(table, dates)
        return _read(Path(path).name, table, dates, indices, date_order, decimal, [])


@contextmanager
def _naming(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except ChaosError as error:
        raise ChaosError(f"{path}: {error}") from None


def _iso(stamp: np.datetime64) -> str:
    return str(stamp).removesuffix(".000000")


def _open(path: Path, date_order: str | None, decimal: str | None) -> Table:
    if date_order not in (None, *DATE_ORDERS):
        raise ChaosError(f"unknown --date-order {date_order!r}; choose from: {', '.join(DATE_ORDERS)}")
    if decimal is not None and decimal not in DECIMALS:
        raise unknown("--decimal", decimal, DECIMALS)
    return find_table(read_records(path, decimal))


def _decimal_mark(table: Table, index: int, cells: Cells, column: list[Group]) -> tuple[str, list[str]]:
    """The mark that the column itself shows, or else the other columns, or else convention."""
    votes = decimal_votes([column])
    row = ambiguous_row(column)
    if not votes and row is not None:
        others = [c for c, kind in enumerate(table.kinds) if kind == "number" and c != index]
        samples = (Cells(np.array(table.sample[c], dtype=object), cells.lines) for c in others)
        votes = decimal_votes(map(groups, samples))
        # Semicolons are what spreadsheets write where the comma is the decimal mark.
        if not votes and table.body.separator != ";" and looks_like_plain_decimals(column):
            return "point", [f"read {cells.text[row].strip()} with a decimal point (--decimal changes it)"]
        if not votes and others:
            votes = decimal_votes(map(groups, table.read(others).values()))
        if len(votes) != 1:
            raise cells.error(row, "may have a decimal mark or a thousands mark; give --decimal point|comma")
    if votes["comma"] > votes["point"]:
        return "comma", ["numbers read with a decimal comma (--decimal changes it)"]
    return "point", []


def _chronological(stamps: Stamps, values: Floats, lines: Ints) -> tuple[Stamps, Floats, list[str]]:
    """Sort the rows, and merge those that repeat a date without contradicting each other."""
    notes = []
    if (stamps[1:] < stamps[:-1]).any():
        newest_first = (stamps[1:] <= stamps[:-1]).all()
        notes.append("rows were newest first: reversed" if newest_first else "rows were out of order: sorted")
    first = distinct(stamps)
    if len(first) == len(stamps):
        return first, values[np.argsort(stamps, kind="stable")], notes
    slot = np.searchsorted(first, stamps)
    merged = pd.DataFrame(values).groupby(slot).first().to_numpy()
    conflicts = (values != merged[slot]) & ~np.isnan(values)
    if conflicts.any():
        row, channel = np.argwhere(conflicts)[0]
        earlier = ((slot == slot[row]) & ~np.isnan(values[:, channel])).argmax()
        raise ChaosError(
            f"line {lines[row]} repeats the date {_iso(stamps[row])} of line {lines[earlier]} with another "
            "value; keep one series per file and one row per date"
        )
    return first, merged, [*notes, f"dropped {counted(len(stamps) - len(first), 'repeated row')}"]


def _filled(values: Floats) -> tuple[Floats, int, list[str]]:
    """Interpolate by row and not by date, because the models step by row."""
    gaps = np.isnan(values)
    known = np.flatnonzero(~gaps)
    filled = values.copy()
    filled[gaps] = np.interp(np.flatnonzero(gaps), known, values[known])
    ends = len(values) - int(known[-1] - known[0] + 1)
    inner = int(gaps.sum()) - ends
    notes = [f"interpolated {counted(inner, 'missing value')}"] if inner else []
    if ends:
        notes.append(f"repeated the nearest value in {counted(ends, 'row')} at the ends")
    return filled, inner + ends, notes


def _read(
    name: str,
    table: Table,
    dates: DateColumns | None,
    indices: list[int],
    date_order: str | None,
    decimal: str | None,
    notes: list[str],
) -> list[Series]:
    for index in set(indices) & set(dates.all if dates else ()):
        raise ChaosError(f"{table.label(index)} holds the dates; choose another with --column")
    tickers = [column for column in ticker_columns(table) if column not in indices]
    cells = table.read([*indices, *tickers, *(dates.all if dates else ())])
    for ticker in tickers:
        check_one_ticker(table, ticker, cells[ticker])
    stamps, date_notes = None, ["no dates: rows taken as oldest first"]
    if dates:
        stamps, date_notes = read_dates(date_cells(dates, cells), dates.style, date_order)
    notes = [*table.notes, *notes, *date_notes]

    values = np.empty((len(table.body.lines), len(indices)), order="F")
    number_notes = []
    for channel, index in enumerate(indices):
        column = groups(cells[index])
        mark, mark_notes = (decimal, []) if decimal else _decimal_mark(table, index, cells[index], column)
        values[:, channel] = parse_numbers(cells[index], column, mark, table.label(index))
        if np.isnan(values[:, channel]).all():
            raise ChaosError(f"{table.label(index)} has no values; choose another with --column")
        if any("%" in group.shape for group in column):
            mark_notes.append("percentages kept as written: 5% is 5")
        number_notes.append(mark_notes)

    if stamps is not None:
        stamps, values, order_notes = _chronological(stamps, values, table.body.lines)
        notes += order_notes
    elif skipped := int(table.body.lines[-1] - table.body.lines[0]) + 1 - len(values):
        notes.append(f"skipped {counted(skipped, 'line')} without data between the rows")
    known = np.flatnonzero(~np.isnan(values).all(axis=1))
    span = slice(known[0], known[-1] + 1)
    if dropped := len(values) - len(values[span]):
        notes.append(f"dropped {counted(dropped, 'row')} without a value at the ends")

    channels = []
    for channel, index in enumerate(indices):
        filled, missing, gap_notes = _filled(values[span, channel])
        channels.append(
            Series(
                name=name,
                column=table.header[index] if table.header else None,
                column_index=index,
                values=filled,
                dates=None if stamps is None else stamps[span],
                missing_rows=missing,
                notes=(*notes, *number_notes[channel], *gap_notes),
            )
        )
    return channels
