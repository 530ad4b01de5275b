"""Tables and figures as files for other programs."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..golden.files import write_bytes, write_text
from .plots import Figure


def write_csv(path: Path, rows: list[dict[str, Any]]) -> None:
    def inert(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value[:1] in tuple("=+-@\t\r") else value

    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: inert(value) for name, value in row.items()} for row in rows)
    write_text(path, text.getvalue())


def write_figures(figures: Sequence[Figure], folder: Path) -> None:
    for figure in figures:
        for kind in ("png", "svg", "pdf"):
            write_bytes(folder / f"{figure.name}.{kind}", figure.render(kind))
