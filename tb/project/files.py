"""The files that a unit names: sources, .f lists, folders and memory images."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from ...golden.errors import ChaosError
from ...reports.store import expanded
from ..job import Files
from .schema import UnitTable, Value, expand


def _existing(name: str, *folders: Path, is_dir: bool = False) -> Path:
    for path in (folder / os.path.expandvars(name) for folder in folders):
        if path.is_dir() if is_dir else path.is_file():
            return path.resolve()
    raise ChaosError(f"there is no {'folder' if is_dir else 'file'} '{name}' in {folders[0]}")


def _matching(files: Files, patterns: list[str], root: Path) -> list[Path]:
    """Return the files that the names and globs stand for, and note each glob in `files`."""
    names = []
    for pattern in patterns:
        found = None if (root / pattern).is_file() else expanded(pattern, root)
        files.globs += [found] if found and found.matches else []
        names += found.matches if found and found.matches else [pattern]
    return [_existing(name, root) for name in names]


def _add_source(files: Files, path: Path, root: Path) -> None:
    if path.suffix.lower() != ".f":
        files.sources += [path] * (path not in files.sources)
    elif path not in files.lists:
        files.lists.append(path)
        _read_list(files, path, root)


def _read_list(files: Files, path: Path, root: Path) -> None:
    """Paths in a list are relative to the list, or else to the project file."""
    text = re.sub(r"/\*.*?\*/|(^|\s)(//|#)[^\n]*", " ", path.read_text("utf-8-sig", errors="replace"), flags=re.S)
    try:
        words, folders = iter(shlex.split(text.replace("\\", "/"))), (path.parent, root)
    except ValueError as error:
        raise ChaosError(f"{path.name}: {error}") from None
    for word in words:
        if word.startswith(("+incdir+", "-I")):
            names = word.split("+")[2:] if word[0] == "+" else [word[2:] or next(words, "")]
            files.include_dirs += [_existing(name, *folders, is_dir=True) for name in names if name]
        elif word.startswith(("+define+", "-D")):
            files.defines += filter(None, word.split("+")[2:] if word[0] == "+" else [word[2:] or next(words, "")])
        elif word == "-y":
            files.library_dirs.append(_existing(next(words, ""), *folders, is_dir=True))
        elif word in ("-f", "-F"):
            if (nested := _existing(next(words, ""), *folders)) not in files.lists:
                files.lists.append(nested)
                _read_list(files, nested, root)
        elif word[0] not in "+-" or word == "-v":
            _add_source(files, _existing(next(words, "") if word == "-v" else word, *folders), root)
        elif not word.startswith(("+libext+", "-sv")):
            raise ChaosError(f"{path.name} has the option '{word}', which is not supported in a file list")


def gather(table: UnitTable, root: Path, names: Mapping[str, Value]) -> Files:
    files = Files()
    for path in _matching(files, table.sources, root):
        _add_source(files, path, root)
    files.data = _matching(files, table.data, root)
    files.include_dirs += [_existing(name, root, is_dir=True) for name in table.include_dirs]
    files.library_dirs += [_existing(name, root, is_dir=True) for name in table.library_dirs]
    defines = [f"{k}={v}" for k, v in table.defines.items()] if isinstance(table.defines, dict) else table.defines
    files.defines += [str(expand(define, names)) for define in defines]
    if isinstance(table.images, dict):
        opened = table.images
    else:  # RTL may open an image by its path in the project or by its bare name
        opened = {key: name for name in table.images for key in (Path(name).name, name) if _inside(key)}
    for key, name in opened.items():
        if not _inside(key):
            raise ChaosError(f"the RTL cannot open the image '{key}': that is outside the folder where it is simulated")
        files.images[str(expand(key, names))] = _existing(str(expand(name, names)), root)
    return files


def _inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts
