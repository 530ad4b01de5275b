"""The study of docs/study.md, on the paper's six markets and dates: `tox -e study -- SERIES_FOLDER [GRU_SEEDS]`."""

import sys
from dataclasses import replace
from pathlib import Path

from chaosrtl.golden import EsnSettings, load_task
from chaosrtl.reports.study import tests_table
from chaosrtl.tb import study

# File, column, first day and last day.
MARKETS = {
    "S&P 500": ("investing-sp500/S&P 500 Historical Data.csv", None, "2015-03-31", "2025-04-07"),
    "ISEQ": ("yahoo-resaved-iseq/ISEQ.csv", "Open", "2021-01-04", "2023-03-08"),
    "XAU/USD": ("metatrader-xauusd/XAUUSD_Daily.csv", None, "2020-12-29", "2022-01-20"),
    "USD/JPY": ("investing-usdjpy-noheader/USD_JPY Historical Data.csv", None, "2020-12-29", "2022-01-20"),
    "600728.SS": ("china-600728/600728.csv", None, "2019-01-28", "2022-01-26"),
    "TSCO.L": ("yahoo-tsco/TSCO.L.csv", None, "2019-01-28", "2022-01-26"),
}


def main(folder, gru_seeds=10):
    tasks = [
        replace(load_task(Path(folder) / file, column, start=start, end=end), name=name)
        for name, (file, column, start, end) in MARKETS.items()
    ]
    published = EsnSettings(ridge=1e-4)
    for name, options in {
        "equal-scaling": {"models": ["esn"], "esn": published, "input_scale": 0.1},
        "our-fit": {"models": ["esn"]},
        "published": {"esn": published, "gru_seeds": int(gru_seeds)},
    }.items():
        print(name, tests_table(study(*tasks, out=Path("chaosrtl-out") / name, **options)).markdown(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
