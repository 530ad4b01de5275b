"""What header names mean."""

import re

from .series_cells import folded


def words(name: str) -> list[str]:
    """'Adj. Close (USD)' and '<adjClose>' both give ['adj', 'close']."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", name).strip() or name
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)))


def key(name: str) -> str:
    return "".join(words(name))


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(key, names.split()))


_CLOSE = _keys(
    "close closing closelast closeprice closingprice cierre fechamento schluss schlusskurs clôture chiusura "
    "slot slotkoers zamknięcie kapan\u0131ş закрытие 收盘 收盘价 收盤 收盤價 終値 종가"
)
_ADJUSTED = _keys("adjclose adjustedclose closeadj")
_PRICE = _keys(
    "price last lastprice pxlast settle settlement último zuletzt letzter dernier ultimo laatste ostatnio "
    "şimdi terakhir senaste precio preço prix prezzo preis kurs cours koers цена 价格"
)
_VALUE = _keys("value obsvalue nav valor valeur wert")
_NOT_TODAYS = _keys("prev previous pre prior time date change chg pct return diff lag")
_DATE = _keys(
    "date dates datetime time timestamp day month period year quarter week epoch unix ts dt ds yyyymmdd "
    "dtyyyymmdd tradedate opentime fecha datum data tarih dato tanggal дата 日期 交易日期 时间 日付 날짜 일자"
)
_TIME = _keys("time hour hora heure ora uhrzeit zeit время 时间")
_TICKER = _keys("ticker symbol tic instrument isin stock code tscode pair asset name company")
_COUNTER = _keys("index idx unnamed0 id no n row t step sample") | {""}


def price_rank(name: str) -> int | None:
    """Lower is more surely the series to forecast; None for any other name."""
    parts = set(words(name))
    plain = not parts & _NOT_TODAYS
    adjusted = bool(parts & {"adj", "adjusted"})
    tests = (
        key(name) in _CLOSE,
        plain and not adjusted and bool(parts & _CLOSE),
        key(name) in _ADJUSTED or (plain and bool(parts & _CLOSE)),
        key(name) in _PRICE,
        key(name) == "ot",
        key(name) in _VALUE,
    )
    return tests.index(True) if any(tests) else None


def is_date_name(name: str) -> bool:
    return key(name) in _DATE or bool(set(words(name)) & {"date", "datetime", "timestamp", "time", "epoch"})


def is_time_name(name: str) -> bool:
    return key(name) in _TIME


def is_ticker_name(name: str) -> bool:
    return key(name) in _TICKER


def is_counter_name(name: str) -> bool:
    return key(name) in _COUNTER
