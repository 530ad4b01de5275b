"""Build a design with Verilator as a shared library, cached under a hash of all that it depends on."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..golden.cache import cached
from ..golden.errors import ChaosError
from ..golden.files import digest
from ..rtl.parameters import literal
from .design import Design
from .process import CompileError, first_error, run
from .toolchain import Tool

_GLUE = [Path(__file__).with_name(name) for name in ("bulk.cpp", "bulk.mk")]
_PORT = re.compile(r"VL_(INOUT|IN|OUT)(?:8|16|64|W)?\(&(\w+),(-?\d+),(-?\d+)")
_SOURCE = re.compile(r'^S .* "([^"]+)"$', re.MULTILINE)
_OWN_FILES = ("verilator_bin", "verilated_std")
_DIRECTIONS = {"IN": "input", "OUT": "output", "INOUT": "inout"}
# Uninitialised registers and explicit X values are random, so that a missing reset shows.
_FLAGS = ("-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-timing", "--x-assign", "unique", "--x-initial", "unique")
# Of short functions: the compiler's time and memory grow with the square of a function's length.
_ONE_FILE = ("--output-split", "0", "--output-split-cfuncs", "500")
_BUILD_SECONDS = 3600


def flags(design: Design) -> tuple[str, ...]:
    return (*_FLAGS, "--relative-includes", *(["+1364-2005ext+v"] if design.verilog_2005 else []))


class Build(NamedTuple):
    folder: Path  # with model.so and ports.json
    read: list[Path]  # the user's files that Verilator opened


def library(design: Design, tool: Tool, waves: bool = False, coverage: bool = False) -> Build:
    """Verilator itself is quick and runs every time, since only it knows which files the design is made of."""
    features = [*(["--trace-vcd"] if waves else []), *(["--coverage-line", "--coverage-toggle"] if coverage else [])]
    runtime_key = digest(tool.identity, features, *(path.read_bytes() for path in _GLUE))
    # make cannot work in a path with a space.
    with tempfile.TemporaryDirectory(prefix="chaosrtl-", dir="/tmp" if " " in tempfile.gettempdir() else None) as name:
        work = Path(name)
        ports = _verilate(design, tool, features, work)
        read = files_read(work)

        def build_runtime(runtime: Path) -> None:
            (work / "support").symlink_to(runtime)
            _make(tool, work, "support")

        def build(target: Path) -> None:
            (target / "ports.json").write_text(json.dumps(ports))
            (work / "runtime").symlink_to(cached("runtimes", runtime_key, build_runtime))
            _make(tool, work, "model.so")
            shutil.move(work / "model.so", target)

        contents = sorted(digest(path.name, path.read_bytes()) for path in read)
        # Coverage points carry the paths of their sources.
        key = digest(runtime_key, flags(design), design.logic_hash(), contents, design.sources if coverage else ())
        return Build(cached("builds", key, build), read)


def files_read(work: Path) -> list[Path]:
    """Return the sources in Verilator's list of them, without its own and those that we wrote into `work`."""
    names = [name for listing in work.glob("*__verFiles.dat") for name in _SOURCE.findall(listing.read_text())]
    paths = [(work / name).resolve() for name in names if not Path(name).name.startswith(_OWN_FILES)]
    return [path for path in paths if path.is_file() and not path.is_relative_to(work.resolve())]


def _verilate(design: Design, tool: Tool, features: list[str], work: Path) -> dict[str, tuple[str, int]]:
    command = [
        *("verilator", "--cc", "-O3", "--prefix", "Vtop", "--Mdir", ".", "--no-MMD", "--top-module", design.top),
        *("--timescale", "1ns/1ps", "--timescale-override", "/1ps", *_ONE_FILE, *flags(design), *features),
        *(f"-G{name}={literal(value)}" for name, value in design.parameters.items()),
        *(f"-D{define}" for define in design.defines),
        *(part for folder in design.library_dirs for part in ("-y", str(folder))),
        *(f"-I{folder}" for folder in design.search_dirs),
        *map(str, design.lay_out(work)),
    ]
    status, log = run(command, work, tool.env, _BUILD_SECONDS)
    if status:
        raise CompileError(f"Verilator cannot compile {design.top}: {first_error(log)}")
    found = _PORT.findall((work / "Vtop.h").read_text())
    includes = [f'#include "{path.name}"' for path in sorted(work.glob("Vtop*.cpp"))]
    ports = "#define PORTS " + " ".join(f"PORT({name})" for _, name, _, _ in found)
    (work / "design.h").write_text("\n".join([*includes, ports, ""]))
    for path in _GLUE:
        shutil.copy(path, work)
    return {_verilog_name(name): (_DIRECTIONS[way], abs(int(a) - int(b)) + 1) for way, name, a, b in found}


def _verilog_name(name: str) -> str:
    """Undo Verilator's spelling of C++ keywords, double underscores and odd characters."""
    return re.sub(r"__0([0-9A-Fa-f]{2})", lambda m: chr(int(m[1], 16)), name.removeprefix("__SYM__"))


def _make(tool: Tool, work: Path, target: str) -> None:
    status, log = run(["make", "-s", "-j2", "-f", "bulk.mk", target], work, tool.env, _BUILD_SECONDS)
    if status:
        raise ChaosError(f"the C++ build of the Verilator model failed: {first_error(log)}")
