"""A design: HDL sources with their parameters and memory images, as every tool gets them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..golden.files import digest
from ..rtl.parameters import Parameter

_INCLUDE = re.compile(rb'`include\s+"([^"\n]+)"')
_HDL_SUFFIXES = {".v", ".sv", ".vh", ".svh", ".h", ".inc"}
VHDL_SUFFIXES = {".vhd", ".vhdl"}


@dataclass(frozen=True)
class Design:
    top: str
    sources: tuple[Path, ...]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    images: Mapping[str, bytes] = field(default_factory=dict)  # laid where the tool runs, by relative name
    generated: Mapping[str, str] = field(default_factory=dict)  # more sources, by file name
    include_dirs: tuple[Path, ...] = ()
    library_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    verilog_2005: bool = False  # and not SystemVerilog

    @property
    def is_vhdl(self) -> bool:
        return any(path.suffix.lower() in VHDL_SUFFIXES for path in self.sources)

    @property
    def search_dirs(self) -> list[Path]:
        """Where an `include is looked for."""
        return list(dict.fromkeys([*self.include_dirs, *(path.parent for path in self.sources)]))

    def files(self) -> list[Path]:
        """Every file that a compiler may read: the sources, the searched folders' HDL, and what those include."""
        found = dict.fromkeys(self.sources)
        for folder in (*self.include_dirs, *self.library_dirs):
            found |= dict.fromkeys(p for p in sorted(folder.iterdir()) if p.suffix in _HDL_SUFFIXES and p.is_file())
        pending, search_dirs = list(found), self.search_dirs
        while pending:
            path = pending.pop()
            for name in _INCLUDE.findall(path.read_bytes()):
                for folder in (path.parent, *search_dirs):
                    candidate = (folder / name.decode(errors="replace")).resolve()
                    if candidate not in found and candidate.is_file():
                        found[candidate] = None
                        pending.append(candidate)
        return list(found)

    def logic_hash(self) -> str:
        """Covers all that a simulator's build depends on. Images are read when it runs."""
        texts = [part for path in self.files() for part in (path.name, path.read_bytes())]
        folders = [[path.name for path in paths] for paths in (self.sources, self.include_dirs, self.library_dirs)]
        return digest(self.top, dict(self.parameters), dict(self.generated), self.defines, folders, *texts)

    def hash(self) -> str:
        return digest(self.logic_hash(), *self.images, *self.images.values())

    def lay_out(self, folder: Path) -> list[Path]:
        """Write the images and generated sources into `folder`, and return all the sources."""
        for name, content in {**self.images, **{n: text.encode() for n, text in self.generated.items()}}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return [*self.sources, *(folder / name for name in self.generated)]
