"""The dates of a whole column: which order they are written in, and whether times of day matter."""

import numpy as np
import pandas as pd

from .series_cells import Cells, Group, groups
from .series_dates import DATE_ORDERS, Spelling, Stamps, calendar_days, counted_stamps, date_spelling, time_of_day

_NOT_A_DATE = "is not a date; correct or remove the line"


def read_dates(cells: Cells, style: str, order: str | None) -> tuple[Stamps, list[str]]:
    """Days for daily or slower data and microseconds otherwise, with notes on the conventions used."""
    if style in ("epoch", "serial"):
        text = pd.Series([cell.replace(",", ".") for cell in cells.text], dtype=object)
        stamps = counted_stamps(pd.to_numeric(text, errors="coerce").to_numpy(np.float64), style)
        if np.isnat(stamps).any():
            raise cells.error(int(np.isnat(stamps).argmax()), _NOT_A_DATE)
        note = f"dates read as {'Unix time (UTC)' if style == 'epoch' else 'spreadsheet day numbers'}"
        return (stamps.astype("datetime64[D]") if _is_daily(stamps) else stamps), [note]

    column: list[tuple[Group, Spelling]] = []
    clock, ahead = np.zeros((2, len(cells.text)), dtype=np.int64)
    for group in groups(cells):
        spelling = date_spelling(group.shape)
        # Among full dates, a bare year or month is a cell that was cut short.
        if spelling is None or (column and _has_day(spelling) != _has_day(column[0][1])):
            raise cells.error(int(group.rows[0]), _NOT_A_DATE)
        column.append((group, spelling))
        if spelling.clock:
            clock[group.rows], ahead[group.rows], valid = time_of_day(group, spelling.clock)
            if not valid.all():
                raise cells.error(int(group.rows[valid.argmin()]), "has no real time of day; correct it")
    days, notes = _days(cells, column, order)
    stamps = days + clock.astype("timedelta64[us]")
    utc = stamps - ahead.astype("timedelta64[us]")
    # The hour that repeats when the clocks go back is two moments under one local time.
    if _is_daily(stamps) and len(distinct(utc)) == len(distinct(stamps)):
        return days, notes
    if (ahead != ahead[0]).any():
        return utc, [*notes, "times have several offsets: given in UTC"]
    return stamps, notes


def _has_day(spelling: Spelling) -> bool:
    return "d" in next(iter(spelling.orders.values()))


def distinct(stamps: Stamps) -> Stamps:
    ordered = np.sort(stamps)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def _is_daily(stamps: Stamps) -> bool:
    moments = distinct(stamps)
    days = moments.astype("datetime64[D]")
    return bool((days[1:] != days[:-1]).all() and (np.diff(moments) > np.timedelta64(12, "h")).all())


def _is_monotonic(days: Stamps) -> bool:
    return bool((days[1:] >= days[:-1]).all() or (days[1:] <= days[:-1]).all())


def _unevenness(days: Stamps) -> float:
    """Longest step over shortest, counted in days, weekdays or months, whichever is most even."""
    days = distinct(days)
    if len(days) < 3:
        return 1.0
    scales = [np.diff(days).astype(np.int64), np.diff(days.astype("datetime64[M]")).astype(np.int64)]
    if np.is_busday(days).all():
        scales.append(np.busday_count(days[:-1], days[1:]))
    return min(float(steps.max() / steps.min()) for steps in scales if steps.min() > 0)


def _evident_order(readings: dict[str, Stamps]) -> str | None:
    """The one order that gives a calendar, where several give real dates."""
    uneven = {order: _unevenness(days) for order, days in readings.items()}
    ordered = [order for order, days in readings.items() if _is_monotonic(days)]

    def beats(order: str, rival: str) -> bool:
        if order in ordered and rival not in ordered:
            return uneven[order] <= uneven[rival]
        if rival in ordered and order not in ordered:
            # Sorting day-first dates as text makes them monotonic month-first.
            return 10 * uneven[order] <= uneven[rival]
        return uneven[order] == 1 < uneven[rival] or 10 * uneven[order] <= uneven[rival]

    return next((o for o in readings if all(beats(o, rival) for rival in readings if rival != o)), None)


def _days(cells: Cells, column: list[tuple[Group, Spelling]], order: str | None) -> tuple[Stamps, list[str]]:
    open_groups = [(g, s) for g, s in column if any(s.orders.get(o) != s.orders.get("dmy") for o in DATE_ORDERS)]
    if order or not open_groups:
        days = calendar_days(column, order or "ymd")
        if np.isnat(days).any():
            complaint = f"is not a date in {order} order; correct it, or change --date-order"
            raise cells.error(int(np.isnat(days).argmax()), complaint if open_groups else _NOT_A_DATE)
        return days, []

    # 02-Jan-20 is the spreadsheet spelling, and year-first only on request.
    orders = ["dmy"] if all(s.named_month for _, s in open_groups) else list(DATE_ORDERS)
    readings = {name: calendar_days(column, name) for name in orders}
    bad = {name: np.isnat(days) for name, days in readings.items()}
    whole: dict[str, Stamps] = {}
    for name, days in readings.items():
        if not bad[name].any() and not any((days == other).all() for other in whole.values()):
            whole[name] = days
    # One mistyped date must not turn a calendar into its scrambled mirror image.
    suspects = [o for o in orders if 0 < bad[o].mean() <= 0.2 and _is_monotonic(readings[o][~bad[o]])]
    if not whole or (suspects and not any(map(_is_monotonic, whole.values()))):
        likeliest = min(suspects or orders, key=lambda name: int(bad[name].sum()))
        raise cells.error(
            int(bad[likeliest].argmax()),
            f"is not a date in {likeliest} order, which fits the file best; correct it, or give --date-order",
        )
    chosen = _evident_order(whole)
    if chosen is None:
        first, second = list(whole.values())[:2]
        row = int((first != second).argmax())
        raise cells.error(row, f"may be {first[row]} or {second[row]}; give --date-order {'|'.join(whole)}")
    return whole[chosen], [f"dates read in {chosen} order (--date-order changes it)"]
