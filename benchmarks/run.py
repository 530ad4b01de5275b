"""Measure chaosrtl beside its peers, on one thread each: `tox -e bench -- [ROW...] [--json FILE]`."""

import argparse
import contextlib
import importlib
import json
import os
import tempfile
from pathlib import Path

MODULES = ("simulation", "mlps", "reservoirs", "rebuild", "mutants", "battery")


def main():
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"))
    rows = {name: row for module in MODULES for name, row in importlib.import_module(module).ROWS.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--json", type=Path, metavar="FILE")
    arguments, results = parser.parse_args(), []
    for name in arguments.names or rows:
        if name not in rows:
            parser.error(f"there is no row '{name}'")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            ours, theirs = rows[name]()
        results.append({"name": name, "ratio": ours / theirs, "ours": ours, "theirs": theirs})
        print(f"{name:28}{ours / theirs:9.2f} x   ours {ours:12,.2f}   theirs {theirs:12,.2f}  a second", flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
