"""Load the Python functions that a project names, run them, and turn what they raise into messages."""

import contextlib
import importlib
import runpy
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from ...golden.errors import ChaosError, unknown
from ...golden.files import cache_dir
from .exact_numpy import exact_numpy

_running = threading.RLock()  # a user's code runs with the interpreter's imports set up for it alone
_opened: ContextVar[list[str] | None] = ContextVar("opened", default=None)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/")
_PACKAGE = Path(__file__).parents[2]
_NOT_USERS: tuple[str | Path, ...] = (
    sysconfig.get_path("stdlib"),
    *(_PACKAGE / folder for folder in ("golden", "rtl", "reports", "tb", "cli")),
)


def _is_users(file: str) -> bool:
    """Tell a file that someone may edit from one of Python, of an installed package, or of ours."""
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts) or any(map(path.is_relative_to, _NOT_USERS))
    return not installed and path.is_file()


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (names := _opened.get()) is not None and isinstance(arguments[0], str | Path):
        names.append(str(arguments[0]))


@cache
def _watch_openings() -> None:
    sys.addaudithook(_note_opening)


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
        self.name, self.exact, self._root = name, exact, root
        self.files = [path] if is_file else []  # and the user's modules that it has imported so far
        self._path = [*sys.path, str(path.parent if is_file else root), str(root)]  # installed packages come first
        self.data: list[Path] = []  # other files that it has read so far
        self._modules: dict[str, ModuleType] = {}
        self._loaded_at = time.time()
        _watch_openings()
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
        """Give the function its own import path and modules, and take them away again.

        So the next load sees an edit, and another project's modules may have the same names.
        """
        with _running, users_code(self.name), exact_numpy(_is_users) if self.exact else contextlib.nullcontext():
            path, no_bytecode = sys.path, sys.dont_write_bytecode
            # Python would trust its bytecode after an edit of the same size, in the same second.
            sys.path, sys.dont_write_bytecode = self._path, True
            sys.modules.update(self._modules)
            count, opened = len(sys.modules), list[str]()
            token = _opened.set(opened)
            try:
                yield
            finally:
                self._path, sys.path, sys.dont_write_bytecode = sys.path, path, no_bytecode
                _opened.reset(token)
                self._note_data(opened)
                if len(sys.modules) != count:
                    self._note_imports(list(sys.modules)[count:])
                for key in self._modules:
                    sys.modules.pop(key, None)

    def _note_data(self, names: list[str]) -> None:
        """Keep the user's files among these. One that is newer than the function is its own scratch."""
        for path in (Path(name).resolve() for name in dict.fromkeys(names)):
            if path not in (*self.data, *self.files) and self._is_data(path) and path.stat().st_mtime < self._loaded_at:
                self.data.append(path)

    def _is_data(self, path: Path) -> bool:
        """Libraries read their own settings and caches, which are hidden or lie in the system's folders."""
        cached = "__pycache__" in path.parts or path.is_relative_to(cache_dir().resolve())
        hidden = any(part.startswith(".") for part in path.parts) or str(path).startswith(_SYSTEM_FOLDERS)
        return not cached and (path.is_relative_to(self._root) or not hidden) and _is_users(str(path))

    def _note_imports(self, names: list[str]) -> None:
        own_folders = [Path(folder).resolve() for folder in self._path if folder not in sys.path]
        for name in names:
            file = getattr(sys.modules[name], "__file__", None)
            if isinstance(file, str) and _is_users(file):
                self.files.append(path := Path(file).resolve())
                if path.suffix == ".py" and any(map(path.is_relative_to, [*own_folders, self._root])):
                    self._modules[name] = sys.modules[name]
