"""A unit's design as files that stand alone, under a top that binds its parameters and ties."""

import json
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..rtl.parameters import literal
from .netlist.vhdl import as_verilog
from .unit import Unit

# Keywords of SystemVerilog that a port of VHDL or of older Verilog may well be called.
_KEYWORD = re.compile(
    "input|output|reg|wire|edge|event|real|time|small|large|table|cell|design|config|signed|unsigned|buf|tri|"
    "bit|byte|int|do|final|logic|string|break|before|bins|cross|dist|expect|first_match|local|packed|priority|rand|"
    "ref|solve|static|tagged|unique|var|weak|strong|global|inside|matches|checker|soft|disable|repeat|integer"
)


def tcl(text: object) -> str:
    """One Tcl word that stays text."""
    return re.sub(r"[^\w./=+-]", lambda m: "\\n" if m[0] == "\n" else "\\" + m[0], str(text)) or "{}"


def identifier(name: str) -> str:
    """Return a Verilog name, escaped unless it is a plain one."""
    plain = re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) and not _KEYWORD.fullmatch(name)
    return name if plain else f"\\{name} "


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}
    environment = Environment(loader=loader, undefined=StrictUndefined, **options)
    environment.filters |= {"tcl": tcl, "literal": literal, "id": identifier, "json": json.dumps}
    return environment


def render(template: str, **values: Any) -> bytes:
    return _templates().get_template(template).render(**values).encode()


@dataclass(frozen=True)
class Bundle:
    """All paths are relative to the folder that it is written into."""

    top: str
    files: dict[str, bytes]
    sources: list[str]
    headers: list[str]  # the other HDL files: includes, and the contents of library folders
    images: list[str]
    include_dirs: list[str]
    library_dirs: list[str]
    defines: tuple[str, ...]

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def bundle(unit: Unit) -> Bundle:
    design, top = as_verilog(unit), re.sub(r"\W|^(?=\d)", "_", unit.name, flags=re.ASCII) + "_top"
    top += "_" * (top == design.top)
    paths = design.files()
    root = os.path.commonpath(
        [path.parent for path in paths] + [*design.search_dirs, *design.library_dirs] or [Path("/")]
    )

    def placed(path: Path) -> str:
        # Yosys and Icarus's command files cannot take a space in a path.
        return re.sub(r"[^\w./+-]", "_", os.path.normpath(Path("rtl") / path.relative_to(root)))

    drives, reads = unit.pins()
    wrapper = render("top.v", top=top, design=design, drives=drives, reads=reads, ties=unit.ties)
    made = {f"rtl/{name}": text.encode() for name, text in design.generated.items()} | {f"rtl/{top}.v": wrapper}
    return Bundle(
        top=top,
        files={placed(path): path.read_bytes() for path in paths} | made | dict(design.images),
        sources=[*map(placed, design.sources), *made],
        headers=[placed(path) for path in paths if path not in design.sources],
        images=list(design.images),
        include_dirs=list(map(placed, design.search_dirs)),
        library_dirs=list(map(placed, design.library_dirs)),
        defines=design.defines,
    )
