"""Tables and failures on the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from .records import Record
from .tables import Table

_STYLES = {"passed": "green", "failed": "bold red", "error": "bold yellow", "stale": "bold yellow"}
_ROOMY = 400  # columns; a log file wraps no table


def show_table(table: Table) -> None:
    if not table.rows:
        return
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for n, header in enumerate(table.headers):
        numeric = all(row[n][:1] in "-0123456789" for row in table.rows)
        drawn.add_column(Text(header), justify="right" if numeric else "left", no_wrap=True)
    for row in table.rows:
        drawn.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in row))
    console = Console(width=_ROOMY)
    console.print(drawn)
    console.print()


def show_outcome(records: Sequence[Record]) -> None:
    """What went wrong with each, and then the totals."""
    for record in records:
        title = f"{record.title} ({record.tool})" if record.tool else record.title
        if record.status != "passed":
            print(f"{record.status.upper()} {title}: {record.message}")
        for note in record.notes:
            print(f"  {title}: {note}" if record.status == "passed" else f"  {note}")
        if record.failure_file:
            print(f"  reproduce with: chaosrtl replay {record.failure_file}")
        if record.waveform:
            print(f"  waveform: {record.waveform}")
    passed = sum(record.status == "passed" for record in records)
    print(f"{passed} passed, {len(records) - passed} failed")
