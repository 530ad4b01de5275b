from . import options as o
from .output import show


def list_units(as_json: o.Json = False) -> None:
    """List the built-in units, with their formats and parameters."""
    from ..reports.tables import Table, keyed
    from ..tb.describe import catalogue

    units = catalogue()
    columns = keyed({"Unit": "unit", "What it is": "summary", "Format": "format", "Latency": "latency_cycles"}) | {
        "Parameters": lambda u: " ".join(f"{name}={value}" for name, value in u["parameters"].items()),
        "Nodes": lambda u: " ".join(u["nodes"]),
    }
    show({"units": units}, as_json, Table.of("Units", units, columns))
