import json
import os
from datetime import UTC, datetime

import numpy as np
import pytest

from chaosrtl.golden import series_text
from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.series import read_channels, read_series

DAYS = [datetime(2020, 1, 30), datetime(2020, 1, 31), datetime(2020, 2, 3), datetime(2020, 2, 4)]
ISO = ["2020-01-30", "2020-01-31", "2020-02-03", "2020-02-04"]
PRICES = [999.5, 1001.25, 1234.75, 1100.0]
HEADER = "Date,Open,Close,Volume"
ROWS = [f"{day},7.5,{price},100" for day, price in zip(ISO, PRICES, strict=True)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture
def save(tmp_path):
    def write(text):
        path = tmp_path / "prices.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


def dated(dates):
    return "Date;Close\n" + "".join(f"{date};{row}.5\n" for row, date in enumerate(dates))


def priced(cells, separator=";"):
    rows = [("Date", "Close"), *zip(ISO, cells, strict=False)]
    return "".join(f'{day}{separator}"{cell}"\n' for day, cell in rows)


def days(series):
    return series.dates.astype(str).tolist()


def test_real_files(shared):
    cases = json.loads((shared / "series" / "expected.json").read_text(encoding="utf-8"))
    assert len(cases) >= 15
    for case in cases:
        summary = read_series(shared / "series" / case["file"]).summary()
        del summary["notes"]
        case |= {"column": case["price_column"], "column_index": case["price_column_index"]}
        assert summary == {name: case[name] for name in summary}, case["file"]


def test_real_benchmarks_have_all_their_channels(shared):
    folder = shared / "series" / "benchmark"
    rates = np.column_stack([channel.values for channel in read_channels(folder / "exchange_rate.txt")])
    assert np.array_equal(rates, np.loadtxt(folder / "exchange_rate.txt", delimiter=","))
    assert [channel.column_index for channel in read_channels(folder / "ETTh1.csv")] == [1, 2, 3, 4, 5, 6, 7]


def test_summary(save):
    series = read_series(save(CLEAN))
    assert series.name == "prices.csv"
    assert json.loads(json.dumps(series.summary())) == {
        "column": "Close",
        "column_index": 2,
        "rows": 4,
        "missing_rows": 0,
        "oldest_date": "2020-01-30",
        "oldest_price": 999.5,
        "newest_date": "2020-02-04",
        "newest_price": 1100.0,
        "notes": ["took column 'Close' by its name (--column changes it)"],
    }


LAYOUTS = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "european": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "upper case": CLEAN.upper(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "titles": "Prices, daily\nExported,2024-05-01\n2024-05-01,,,\n\n" + CLEAN,
    "units row": "\n".join([HEADER, ",USD,USD,shares", *ROWS]),
    "three header rows": "\n".join(["Price,Open,Close,Volume", "Ticker,X,X,X", "Date,,,", *ROWS]),
    "commented header": "# made today\n# " + CLEAN,
    "footer": CLEAN + "Total,30.0,4335.5,400\nSource: an exchange, 2024\n",
    "trailing separator": "\n".join([HEADER, *(row + "," for row in ROWS)]),
    "newest first": "\n".join([HEADER, *ROWS[::-1]]),
    "unsorted": "\n".join([HEADER, ROWS[2], ROWS[0], ROWS[3], ROWS[1]]),
    "joined downloads": "\n".join([HEADER, *ROWS[:3], HEADER, *ROWS[1:]]),
    "line break in a cell": "\n".join([HEADER + ",Note", ROWS[0] + ',"two\nlines"', *ROWS[1:]]),
    "each line one quoted cell": "".join(f'"{line}"\n' for line in [HEADER, *ROWS]),
    "latin-1 title": b"B\xf6rse\n" + CLEAN.encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(save, layout):
    series = read_series(save(LAYOUTS[layout]))
    assert (series.values.tolist(), days(series), series.column.lower()) == (PRICES, ISO, "close")


@pytest.mark.parametrize(
    "spelling",
    [
        *["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%Y.%m.%d", "%Y%m%d", "%d%b%Y"],
        *["%b %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%Y年%m月%d日", "%Y%m%d 160000", "%a %b %d 16:00:00 %Y"],
        *["%Y-%m-%dT00:00:00.000Z", "%Y-%m-%d 00:00:00+09:00", "%m/%d/%Y 4:00 PM EST"],
    ],
)
def test_date_spellings(save, spelling):
    assert days(read_series(save(dated(day.strftime(spelling) for day in DAYS)))) == ISO


@pytest.mark.parametrize("scale", [1, 10**3, 10**6, 10**9])
def test_unix_times(save, scale):
    text = dated(int(day.replace(tzinfo=UTC).timestamp()) * scale for day in DAYS)
    assert days(read_series(save(text))) == ISO
    assert days(read_series(save(text.partition("\n")[2]))) == ISO


@pytest.mark.parametrize(
    ("cells", "oldest", "newest"),
    [
        (["43860", "43861"], "2020-01-30", "2020-01-31"),
        (["20200131.0", "20200130.0"], "2020-01-30", "2020-01-31"),
        (["2019-12", "2020-01"], "2019-12-01", "2020-01-01"),
        (["2019Q4", "2020Q1"], "2019-10-01", "2020-01-01"),
        (["30 déc. 2019", "2 févr. 2020"], "2019-12-30", "2020-02-02"),
        (["12/31/55", "12/31/85", "12/31/15"], "1955-12-31", "2015-12-31"),
        (["02/01/2020", "03/01/2020", "06/01/2020"], "2020-01-02", "2020-01-06"),
        (["11/01/2019", "12/01/2019", "01/01/2020"], "2019-11-01", "2020-01-01"),
        (["01/01/2020", "01/02/2020", "01/03/2020", "13/01/2020"], "2020-01-01", "2020-03-01"),
        (["2020-01-30 12:00 AM", "2020-01-30 12:30 PM"], "2020-01-30T00:00:00", "2020-01-30T12:30:00"),
        (["2020-11-01 01:30-04:00", "2020-11-01 01:30-05:00"], "2020-11-01T05:30:00", "2020-11-01T06:30:00"),
    ],
)
def test_calendars(save, cells, oldest, newest):
    summary = read_series(save(dated(cells))).summary()
    assert (summary["oldest_date"], summary["newest_date"]) == (oldest, newest)


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,Close\n2020.01.30,10:00,2.5\n2020.01.30,09:00,1.5\n",
        "2020.01.30,09:00,1.5,7\n2020.01.30,10:00,2.5,7\n",
        "<TICKER>,<DATE>,<TIME>,<CLOSE>\nX,20200130,90000,1.5\nX,20200130,100000,2.5\n",
        "year,month,day,hour,load\n2020,1,30,9,1.5\n2020,1,30,10,2.5\n",
    ],
)
def test_separate_date_and_time_columns(save, text):
    series = read_series(save(text))
    assert series.values.tolist() == [1.5, 2.5]
    assert series.summary()["oldest_date"] == "2020-01-30T09:00:00"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "-$2.00", "($3.00)"], [1234.5, -2, -3]),
        (["1.234,5 €", "1\u00a0234,5 €", "\u22122 €"], [1234.5, 1234.5, -2]),
        (["CHF 1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["1.5e-3", "2E+2", ".5", "878.46M"], [0.0015, 200, 0.5, 878460000]),
        (["1,234", "0,987"], [1.234, 0.987]),
        (["1,234", "1,234,567"], [1234, 1234567]),
    ],
)
def test_number_spellings(save, cells, values):
    assert read_series(save(priced(cells))).values.tolist() == values


def test_other_columns_settle_the_decimal_mark(save):
    assert read_series(save("Close;Change\n1.234;0,5%\n1.240;0,4%\n")).values.tolist() == [1234, 1240]


def test_three_decimals_are_a_decimal_point_by_convention(save):
    series = read_series(save(priced(["108.705", "108.710"], ",")))
    assert series.values.tolist() == [108.705, 108.71]
    assert series.notes == ("read 108.705 with a decimal point (--decimal changes it)",)


def test_options_settle_ambiguity(save):
    path = save("Date;a;b\n01/02/2020;1,234;5\n01/03/2020;1,235;6\n")
    series = read_series(path, "A", "dmy", "comma")
    assert (days(series), series.values.tolist()) == (["2020-02-01", "2020-03-01"], [1.234, 1.235])
    series = read_series(path, "1", "mdy", "point")
    assert (days(series), series.values.tolist()) == (["2020-01-02", "2020-01-03"], [1234, 1235])
    path = save("1,5\n2,75\n")
    assert read_series(path, decimal="comma").values.tolist() == [1.5, 2.75]
    assert read_series(path, "1", decimal="point").values.tolist() == [5, 75]


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("1.5\n1.5\n", None, [1.5, 1.5]),
        ("time,x\n1000,1.5\n3000,2.5\n", "x", [1.5, 2.5]),
        ("10,1.25\n11,2.25\n", None, [10, 11]),
        ("x\n3\n", "x", [3]),
        ("Kurs\n1,5\n2\n", "Kurs", [1.5, 2]),
        ("x\n1\n#N/A\n3\n", "x", [1, 2, 3]),
        (",0\n0,1.5\n1,2.5\n", "0", [1.5, 2.5]),
        ("t,x\n0.0,1.5\n0.1,0.5\n", "x", [1.5, 0.5]),
        ("date,0,1,OT\n2020-01-30,1,2,3\n2020-01-31,4,5,6\n", "OT", [3, 6]),
        ("Prev Close,Last,Adj Close,Close Price\n1,2,3,4\n5,6,7,8\n", "Close Price", [4, 8]),
        ("X.Open,X.Close\n1,2\n3,4\n", "X.Close", [2, 4]),
    ],
)
def test_default_column(save, text, column, values):
    series = read_series(save(text))
    assert (series.column, series.values.tolist()) == (column, values)


def test_headerless_file_says_which_column_it_took(save):
    series = read_series(save("\n".join(ROWS)))
    assert (series.column, series.column_index, series.values.tolist()) == (None, 1, [7.5] * 4)
    assert series.notes == ("no header: took column 1, the first with numbers (--column changes it)",)


@pytest.mark.parametrize("gap", ["", "null", "NaN", ".", "#N/A", "-"])
def test_gaps_are_interpolated(save, gap):
    series = read_series(save(priced(["1", gap, gap, "4"])))
    assert (series.values.tolist(), series.missing_rows) == ([1, 2, 3, 4], 2)


def test_gaps_at_the_ends_are_dropped(save):
    series = read_series(save(priced(["", "2", "3", "null"])))
    assert (series.values.tolist(), days(series), series.missing_rows) == ([2, 3], ISO[1:3], 0)
    assert series.notes == ("dropped 2 rows without a value at the ends",)


def test_channels_share_their_rows(save):
    channels = read_channels(save(f",date,a,note,b\n0,{ISO[2]},3,x,30\n1,{ISO[1]},,y,20\n2,{ISO[0]},1,z,\n"))
    assert [(c.column, c.values.tolist(), c.missing_rows) for c in channels] == [
        ("a", [1, 2, 3], 1),
        ("b", [20, 20, 30], 1),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no rows of data"),
        ("some\nwords\n", {}, "no column of numbers"),
        (b"PK\x03\x04\x00\x00", {}, "not UTF-8 text"),
        (CLEAN.encode("utf-16"), {}, "save it as CSV UTF-8"),
        ('{"close": [1, 2]}', {}, "holds JSON"),
        ("a,b\n1.5,2.5\n", {}, r"\(0 'a', 1 'b'\); choose with --column"),
        ("Close,Close\n1.5,2.5\n", {}, "choose with --column"),
        (CLEAN, {"column": "clse"}, "unknown --column 'clse'; did you mean 'Close'"),
        (CLEAN, {"column": "4"}, "--column counts from 0 to 3"),
        (CLEAN, {"column": "date"}, "holds the dates"),
        (CLEAN, {"date_order": "ydm"}, "unknown --date-order 'ydm'"),
        (CLEAN, {"decimal": "comma"}, "line 2: '999.5' .* change --decimal"),
        (CLEAN.replace("1001.25", "oops"), {}, "line 3: 'oops' in column 'Close' is not a number"),
        (CLEAN.replace("999.5", "inf"), {}, "line 2: 'inf'"),
        (CLEAN.replace("1100.0", "1e999"), {}, "line 5: '1e999'"),
        (CLEAN.replace("1001.25", "1,001.25"), {}, "line 3 has 5 cells but the header has 4"),
        (CLEAN[:-8], {}, "line 5 has 3 cells"),
        (CLEAN.replace("1001.25", '"1001.25'), {}, "line 3: a quote is never closed"),
        (CLEAN.replace("01-31", "02-30"), {}, "line 3: '2020-02-30' is not a date"),
        (CLEAN.replace("2020-01-30", "oops"), {}, "line 2: 'oops' is not a date"),
        (CLEAN.replace("2020-02-04", "oops"), {}, "line 5: 'oops' is not a date"),
        (CLEAN + "2020-01-31,1,2,3\n", {}, "line 6 repeats the date 2020-01-31 of line 3"),
        (f"Date,Symbol,Close\n{ISO[0]},A,1\n{ISO[1]},B,2\n", {}, "line 3: 'B' follows 'A'"),
        ("Date,Open,Close\n2020-01-30,1,\n2020-01-31,2,\n", {}, "column 'Close' has no values"),
        (dated(["01/02/2020", "01/03/2020", "01/04/2020"]), {}, r"line 2: .* --date-order dmy\|mdy"),
        (dated(["30/01/2020", "01/31/2020"]), {}, "line 3: .* --date-order"),
        (dated(["30/01/2020"]), {"date_order": "mdy"}, "line 2: .* not a date in mdy order"),
        (dated(["2020-W05", "2020-W04"]), {}, "line 2: '2020-W05' is not a date"),
        (dated(["1032020", "1022020"]), {}, "line 2: '1032020' is not a date"),
        ("time,close\n10:01,2.5\n10:00,1.5\n", {}, "line 2: '10:01' is not a date"),
        (priced(["1,234", "1,235"]), {}, r"line 2: '1,234' .* --decimal point\|comma"),
        (priced(["1.234", "1.235"]), {}, r"--decimal point\|comma"),
        (priced(["998", "1.002"], ","), {}, r"line 3: .* --decimal point\|comma"),
        (priced(["1.5", "2,5", "3.5"]), {}, "line 3: '2,5'"),
        (priced(["$1", "€2"]), {}, "line 3: '€2'"),
        ("1,5\n2,75\n", {}, "one number or 2 columns; give --decimal"),
    ],
)
def test_refusals(save, text, options, message):
    path = save(text)
    with pytest.raises(ChaosError, match=message) as caught:
        read_series(path, **options)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_unreadable_paths(tmp_path):
    with pytest.raises(ChaosError, match=r"absent\.csv: cannot be read: no such file"):
        read_series(tmp_path / "absent.csv")
    with pytest.raises(ChaosError, match="is a directory"):
        read_series(tmp_path)


def test_size_limits(save, monkeypatch):
    path = save(CLEAN)
    os.truncate(path, series_text.MAX_BYTES + 1)
    with pytest.raises(ChaosError, match="limit of 512 MiB and 10,000,000 lines"):
        read_series(path)
    monkeypatch.setattr(series_text, "MAX_LINES", 4)
    with pytest.raises(ChaosError, match="4 lines"):
        read_series(save(CLEAN))


def test_long_file_is_read_exactly(save):
    values = np.random.default_rng(0).normal(size=50_000) * 100
    stamps = np.datetime64("2020-01-01T00:00") + np.arange(len(values)).astype("timedelta64[m]")
    series = read_series(save("time,x\n" + "".join(f"{t},{x}\n" for t, x in zip(stamps, values, strict=True))))
    assert np.array_equal(series.values, values)
    assert np.array_equal(series.dates, stamps)
