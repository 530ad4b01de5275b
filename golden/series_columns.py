"""Which columns of a table hold the dates, and which the values."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .errors import ChaosError, unknown
from .series_cells import Cells, listed, quoted
from .series_dates import numeric_style
from .series_names import is_counter_name, is_date_name, is_ticker_name, is_time_name, key, price_rank
from .series_table import Table


@dataclass(frozen=True)
class DateColumns:
    # One column, or those of the year, the month and perhaps the day.
    date: tuple[int, ...]
    time: int | None
    style: str

    @property
    def all(self) -> tuple[int, ...]:
        return self.date if self.time is None else (*self.date, self.time)


def _date_style(table: Table, column: int) -> str | None:
    if table.kinds[column] != "number":
        return "text" if table.kinds[column] == "date" else None
    cells = table.sample[column]
    styles = [numeric_style(cell) for cell in cells]
    style = max(("digits", "epoch", "serial"), key=styles.count)
    name = table.name(column)
    if is_date_name(name):
        return style if styles.count(style) > 0.6 * len(cells) else None
    # Without a name to go by, a number is a date only in the first column, and only a long one.
    if column > 0 or not is_counter_name(name) or table.kinds.count("number") < 2 or len(cells[0]) < 8:
        return None
    in_order = sorted(cells, key=lambda cell: (len(cell), cell)) in (cells, cells[::-1])
    fits = style == "digits" or (style == "epoch" and in_order)
    return style if fits and styles.count(style) > 0.9 * len(cells) else None


def _check_not_dates(table: Table, column: int) -> None:
    """Taking a file with unreadable dates as undated would read a newest-first export backwards."""
    name, cells, kind = table.name(column), table.sample[column], table.kinds[column]
    named = is_date_name(name)
    if kind == "text":
        dated = named or (column == 0 and bool(re.search(r"\d.*\d{4}|\d{4}.*\d", cells[0])))
        unreadable = dated and bool(re.search(r"\d", cells[0]))
    elif (named or kind == "time") and all(re.fullmatch(r"[0-9]+(\.[0-9]*|(:[0-9]+)+)?", c) for c in cells):
        moments = [[float(part) for part in cell.split(":")] for cell in cells]
        falling = all(later < earlier for earlier, later in pairwise(moments))
        unreadable = moments != sorted(moments) and (falling or key(name) == "date")
    else:
        return
    if unreadable:
        raise ChaosError(f"line {table.body.lines[0]}: {quoted(cells[0])} is not a date; write dates like 2020-01-31")


def find_dates(table: Table) -> DateColumns | None:
    columns = range(len(table.kinds))
    keys = [key(table.name(column)) for column in columns]
    styles = {column: style for column in columns if (style := _date_style(table, column))}
    date: tuple[int, ...]
    if "year" in keys and "month" in keys and set(styles) <= {keys.index("year")}:
        date, style = tuple(keys.index(part) for part in ("year", "month", "day") if part in keys), "text"
    elif styles:

        def rank(column: int) -> tuple[bool, ...]:
            varies = len(set(table.sample[column])) > 1
            return varies, keys[column] != "year", is_date_name(table.name(column)), styles[column] == "text"

        date = (max(styles, key=rank),)
        style = styles[date[0]]
    else:
        for column in columns:
            _check_not_dates(table, column)
        return None

    def holds_times(column: int) -> bool:
        digits = all(re.fullmatch(r"\d{1,6}", cell) for cell in table.sample[column])
        return table.kinds[column] == "time" or (is_time_name(table.name(column)) and digits)

    timed = style in ("text", "digits") and ":" not in table.sample[date[0]][0]
    return DateColumns(date, next((c for c in columns if timed and c not in date and holds_times(c)), None), style)


def date_cells(dates: DateColumns, cells: dict[int, Cells]) -> Cells:
    """The date and time columns as one."""
    text = cells[dates.date[0]].text
    if dates.style == "digits":
        # A column of yyyymmdd that has passed through floats.
        text = np.array([cell.strip().removesuffix(".0") for cell in text], dtype=object)
    for column in dates.date[1:]:
        text = text + "-" + cells[column].text
    if dates.time is not None:
        times = [time.strip() for time in cells[dates.time].text]
        if all(map(str.isdigit, times)):
            # h, hmm or hmmss: spreadsheets drop the leading zeros.
            size = -(-max(map(len, times)) // 2) * 2
            padded = (time.zfill(size).ljust(6, "0") for time in times)
            times = [f"{time[:2]}:{time[2:4]}:{time[4:]}" for time in padded]
        text = text + " " + np.array(times, dtype=object)
    return Cells(text, cells[dates.date[0]].lines)


def ticker_columns(table: Table) -> list[int]:
    return [column for column in range(len(table.kinds)) if is_ticker_name(table.name(column))][:1]


def check_one_ticker(table: Table, column: int, cells: Cells) -> None:
    named = np.flatnonzero(cells.text != "")
    other = named[cells.text[named] != cells.text[named[:1]]] if len(named) else named
    if len(other) and (
        table.kinds[column] == "text" or len(set(table.sample[column])) * 2 <= len(table.sample[column])
    ):
        first = quoted(cells.text[named[0]])
        raise cells.error(int(other[0]), f"follows {first} in {table.label(column)}; save one series per file")


def numeric_columns(table: Table, dates: DateColumns | None) -> list[int]:
    """The columns of numbers, without those that only count rows or time, unless nothing else is left."""
    numeric = [c for c, kind in enumerate(table.kinds) if kind == "number" and not (dates and c in dates.all)]
    if not numeric:
        raise ChaosError("has no column of numbers")

    def is_bookkeeping(column: int) -> bool:
        name, cells = table.name(column), table.sample[column]
        if is_counter_name(name) and table.header:
            if not all(re.fullmatch(r"\d+(\.\d*)?", cell) for cell in cells):
                return False
            steps = np.diff([float(cell) for cell in cells])
            return (column == 0 and not name) or bool((steps > 0).all() or (steps < 0).all())
        return is_date_name(name) or (is_ticker_name(name) and len(set(cells)) == 1)

    return [column for column in numeric if not is_bookkeeping(column)] or numeric


def _choices(table: Table, columns: list[int]) -> str:
    return listed([f"{column} {quoted(table.name(column))}" for column in columns])


def named_column(table: Table, wanted: str) -> int:
    wanted = wanted.strip()
    header = table.header or []
    matches = [c for c, name in enumerate(header) if name.casefold() == wanted.casefold()]
    if not matches and re.fullmatch(r"-?[0-9]{1,9}", wanted):
        if not 0 <= int(wanted) < len(table.kinds):
            raise ChaosError(f"has no column {wanted}; --column counts from 0 to {len(table.kinds) - 1}")
        return int(wanted)
    if not header:
        raise ChaosError(f"has no header; give --column an index from 0 to {len(table.kinds) - 1}")
    matches = matches or [c for c, name in enumerate(header) if key(name) == key(wanted)]
    if not matches:
        raise unknown("--column", " ".join(wanted.split()), filter(None, header))
    if len(matches) > 1:
        raise ChaosError(f"has several such columns ({_choices(table, matches)}); give --column an index")
    return matches[0]


def default_column(table: Table, dates: DateColumns | None) -> tuple[int, list[str]]:
    numeric = numeric_columns(table, dates)
    if table.header is None:
        return numeric[0], [f"no header: took column {numeric[0]}, the first with numbers (--column changes it)"]
    # A close column full of junk must be reported, not passed over for its neighbour.
    ranks = {
        column: rank
        for column, name in enumerate(table.header)
        if (rank := price_rank(name)) is not None and not (dates and column in dates.all)
    }
    best = [column for column, rank in ranks.items() if rank == min(ranks.values())] or numeric
    if len(best) > 1:
        raise ChaosError(f"several columns could be the series ({_choices(table, best)}); choose with --column")
    others = numeric != best
    return best[0], [f"took {table.label(best[0])} by its name (--column changes it)"] if others else []
