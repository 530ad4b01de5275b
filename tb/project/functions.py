"""Load the Python functions that a project names, run them, and turn what they raise into messages."""

import contextlib
import importlib
import runpy
import sys
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from ...golden.errors import ChaosError, unknown
from .exact_numpy import exact_numpy

_added: list[str] = []  # to sys.path
_running = threading.RLock()  # a user's code runs with the interpreter's imports set up for it alone
_PACKAGE = Path(__file__).parents[2]
_NOT_USERS = (
    sysconfig.get_path("stdlib"),
    *(_PACKAGE / folder for folder in ("golden", "rtl", "reports", "tb", "cli")),
)


@cache
def _is_users(file: str) -> bool:
    """Tell a file that someone may edit from one of Python, of an installed package, or of ours."""
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts) or any(map(path.is_relative_to, _NOT_USERS))
    return not installed and path.is_file()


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
        cause = " ".join(str(error).split())
        if isinstance(error, OverflowError) and "too large" in cause:
            cause = "a value does not fit int64; keep it in an array with dtype=object"
        raise ChaosError(f"{name} raised {type(error).__name__}{where}: {cause}") from None


class Function:
    """A function named as "file.py:function", relative to the project's `root`, or as "module:function".

    With `exact`, the arrays that its files make with numpy are exact ones.
    """

    def __init__(self, name: str, root: Path, exact: bool = False) -> None:
        module, _, attribute = name.rpartition(":")
        if not module:
            raise ChaosError(f"write '{name}' as file.py:function or module:function")
        path, is_file = (root / module).resolve(), module.endswith(".py")
        if is_file and not path.is_file():
            raise ChaosError(f"there is no file '{module}' in {root}")
        self.name, self.exact = name, exact
        self.files = [path] if is_file else []  # and the user's modules that it has imported so far
        self._folders = [str(path.parent if is_file else root), str(root)]
        self._modules: dict[str, ModuleType] = {}
        self._known = set(sys.modules)
        with self.running():
            namespace = runpy.run_path(str(path)) if is_file else vars(importlib.import_module(module))
        first, _, rest = attribute.partition(".")
        if first not in namespace:
            functions = [key for key, value in namespace.items() if callable(value) and key[0] != "_"]
            raise unknown(f"function of {module}", first, functions)
        with self.running():
            self.call: Callable[..., Any] = attrgetter(rest)(namespace[first]) if rest else namespace[first]

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Its modules are in `sys.modules` only within this, so the next load sees an edit, and so does no other
        project whose modules have the same names."""
        with _running, users_code(self.name), exact_numpy(_is_users) if self.exact else contextlib.nullcontext():
            self._come_first_on_path()
            sys.modules.update(self._modules)
            count, no_bytecode = len(sys.modules), sys.dont_write_bytecode
            sys.dont_write_bytecode = True  # Python would trust it after an edit of the same size and second
            try:
                yield
            finally:
                sys.dont_write_bytecode = no_bytecode
                if len(sys.modules) != count:
                    self._note_imports()
                for key in self._modules:
                    sys.modules.pop(key, None)

    def _come_first_on_path(self) -> None:
        """Come after the installed packages, but before the folders of other projects."""
        if _added[:1] != self._folders[:1]:
            others = [folder for folder in sys.path if folder not in _added]
            _added[:] = [folder for folder in dict.fromkeys(self._folders + _added) if folder not in others]
            sys.path[:] = others + _added

    def _note_imports(self) -> None:
        for key in sorted(sys.modules.keys() - self._known):
            self._known.add(key)
            file = getattr(sys.modules[key], "__file__", None)
            if isinstance(file, str) and _is_users(file):
                self.files.append(Path(file).resolve())
                if file.endswith(".py"):
                    self._modules[key] = sys.modules[key]
