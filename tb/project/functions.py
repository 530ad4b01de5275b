"""Load the Python functions that a project names, and turn what they raise into messages."""

import contextlib
import importlib
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from ...golden.errors import ChaosError, unknown

_added: list[str] = []  # to sys.path


@dataclass(frozen=True)
class Function:
    name: str
    call: Callable[..., Any]
    files: tuple[Path, ...]  # its own, and the project's modules that it imports


@contextlib.contextmanager
def users_code(name: str) -> Iterator[None]:
    """What it prints goes to stderr, so that stdout stays one JSON document."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        file = name.rpartition(":")[0]
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.endswith(Path(file).name)]
        where = f" at line {frames[-1].lineno}" if frames else ""
        raise ChaosError(f"{name} raised {type(error).__name__}{where}: {' '.join(str(error).split())}") from None


def load_function(name: str, root: Path) -> Function:
    """From "file.py:function", relative to the project, or "module:function"."""
    module, _, attribute = name.rpartition(":")
    if not module:
        raise ChaosError(f"write '{name}' as file.py:function or module:function")
    path, before = (root / module).resolve(), set(sys.modules)
    is_file = module.endswith(".py")
    if is_file and not path.is_file():
        raise ChaosError(f"there is no file '{module}' in {root}")
    folders = [str(path.parent if is_file else root), str(root)]
    # After the installed packages, but before the folders of other projects, whose modules may have the same names.
    others = [folder for folder in sys.path if folder not in _added]
    _added[:] = [folder for folder in dict.fromkeys(folders + _added) if folder not in others]
    sys.path[:] = others + _added
    with users_code(name):
        namespace = runpy.run_path(str(path)) if is_file else vars(importlib.import_module(module))
    own = {}
    for key in set(sys.modules) - before:
        file = Path(getattr(sys.modules[key], "__file__", None) or "/")
        if any(map(file.is_relative_to, folders)) and "site-packages" not in file.parts and file.suffix == ".py":
            own[key] = file
            del sys.modules[key]  # so that the next load sees an edit
    first, _, rest = attribute.partition(".")
    if first not in namespace:
        raise unknown(f"function of {module}", first, [k for k, v in namespace.items() if callable(v) and k[0] != "_"])
    with users_code(name):
        call = attrgetter(rest)(namespace[first]) if rest else namespace[first]
    return Function(name, call, (*([path] if is_file else []), *sorted(own.values())))
