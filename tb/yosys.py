"""Run a Yosys script on a bundle."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..golden.errors import ChaosError
from .bundle import Bundle
from .process import first_error, run
from .toolchain import find_tool

SECONDS = 4 * 3600


def _word(text: str) -> str:
    """Yosys has no quoting that all of its options honour, so a space or semicolon cannot be passed."""
    if re.search(r'[\s;"#]', text):
        raise ChaosError(f"Yosys cannot be given '{text}'; use a name without spaces, quotes, ';' or '#'")
    return text


def read_commands(design: Bundle, extra: Sequence[str] = (), top: str | None = None) -> list[str]:
    """Elaborate the bundle, with `extra` files beside it."""
    includes = [f"-I{_word(folder)}" for folder in design.include_dirs]
    defines = [f"-D{_word(define)}" for define in design.defines]
    files = [f'"{name}"' if re.fullmatch(r'[^"\n]+', name) else _word(name) for name in (*design.sources, *extra)]
    libraries = "".join(f" -libdir {_word(folder)}" for folder in design.library_dirs)
    return [
        f"verilog_defaults -add {' '.join(['-sv', *includes, *defines])}",
        f"read_verilog -defer {' '.join(files)}",
        f"hierarchy -check -top {top or design.top}{libraries}",
        "verilog_defaults -clear",
    ]


def slang_command(design: Bundle) -> str:
    """Elaborate the bundle with slang, which takes interfaces, structs and packages."""
    words = [
        *(f"-I{folder}" for folder in design.include_dirs),
        *(f"-D{define}" for define in design.defines),
        *(f"-y{folder}" for folder in design.library_dirs),
        *design.sources,
    ]
    options = "--single-unit --ignore-timing --ignore-assertions --allow-use-before-declare --timescale 1ns/1ps"
    return f"read_slang {options} --top {design.top} {' '.join(map(_word, words))}"


def run_yosys(commands: Sequence[str], folder: Path, seconds: float = SECONDS) -> str:
    """Its warnings and whatever the script logs to the console."""
    (folder / "script.ys").write_text("\n".join(commands) + "\n")
    status, log = run(["yosys", "-q", "script.ys"], folder, find_tool("yosys").env, seconds)
    if status:
        raise ChaosError(f"Yosys failed: {first_error(log)}")
    return log
