"""A design: HDL sources with their parameters and memory images, as every tool gets them."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..golden.files import digest
from ..rtl.parameters import Bits, Parameter

_INCLUDE = re.compile(rb'`include\s+"([^"\n]+)"')
_MACRO_INCLUDE = re.compile(rb"`include\s+[`<]")
_ABSOLUTE = re.compile(rb'"(/[^"\n\0]+)"')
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
    def generics(self) -> dict[str, str]:
        """The parameters as GHDL takes them, a sized value as its bits."""
        return {
            name: f"{value.value:0{value.width}b}" if isinstance(value, Bits) else str(value)
            for name, value in self.parameters.items()
        }

    @property
    def search_dirs(self) -> list[Path]:
        """Where an `include is looked for."""
        return list(dict.fromkeys([*self.include_dirs, *(path.parent for path in self.sources)]))

    def files(self) -> list[Path]:
        """Every file that a compiler may read: the sources, the searched folders' HDL, and what those include."""
        found = dict.fromkeys(self.sources)
        for folder in (*self.include_dirs, *self.library_dirs):
            found |= dict.fromkeys(p for p in sorted(folder.iterdir()) if p.suffix in _HDL_SUFFIXES and p.is_file())
        pending, search_dirs, by_macro = list(found), self.search_dirs, False
        while pending:
            path = pending.pop()
            text = path.read_bytes()
            if _MACRO_INCLUDE.search(text):
                by_macro = True
            for name in _INCLUDE.findall(text):
                for folder in (path.parent, *search_dirs):
                    candidate = (folder / name.decode(errors="replace")).resolve()
                    if candidate not in found and candidate.is_file():
                        found[candidate] = None
                        pending.append(candidate)
        return list(found | dict.fromkeys(self._preprocessed() if by_macro else ()))

    def _preprocessed(self) -> list[Path]:
        """Return what slang's preprocessor includes, for a simulator and for synthesis."""
        from pyslang import Bag, SourceManager, parsing, syntax

        included = []
        for defines in (self.defines, (*self.defines, "SYNTHESIS")):
            manager, options = SourceManager(), parsing.PreprocessorOptions()
            options.predefines = list(defines)
            options.additionalIncludePaths = [str(folder) for folder in self.search_dirs]
            syntax.SyntaxTree.fromFiles([str(path) for path in self.sources], manager, Bag([options]))
            included += [Path(manager.getFullPath(buffer)).resolve() for buffer in manager.getAllBuffers()]
        return [path for path in included if path.is_file()]

    def opened_files(self) -> list[Path]:
        """Return the files that the RTL names by an absolute path, and so can open without their being `images`."""
        quoted = [
            name.decode(errors="replace") for path in self.files() for name in _ABSOLUTE.findall(path.read_bytes())
        ]
        names = [*quoted, *(value for value in self.parameters.values() if isinstance(value, str))]
        return [Path(name) for name in dict.fromkeys(names) if name.startswith("/") and os.path.isfile(name)]  # noqa: PTH113

    def logic_hash(self) -> str:
        """Hash the design but for its images, which a simulator reads when it runs."""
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
