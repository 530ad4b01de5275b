"""numpy and scipy as a user's model imports them: every array that they return is an exact one.

Without this, `np.asarray(x)` or an array of coefficients would take the model back to arithmetic that wraps.
"""

import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, update_wrapper
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...golden import exact

_LIBRARIES = ("numpy", "scipy")


class _Library(ModuleType):
    def __init__(self, module: ModuleType) -> None:
        super().__init__(module.__name__, module.__doc__)
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        if isinstance(value, ModuleType):
            value = _stand_in(value)
        elif callable(value) and hasattr(value, "__name__") and not isinstance(value, type | np.ufunc):
            value = update_wrapper(partial(exact.call, value), value)
        setattr(self, name, value)
        return value


_stand_in = cache(_Library)


@contextmanager
def exact_numpy(is_users: Callable[[str], bool]) -> Iterator[None]:
    """Within this, the source files that `is_users` accepts import the stand-ins."""
    original = builtins.__import__

    def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        module = original(name, globals, locals, fromlist, level)
        if level or name.partition(".")[0] not in _LIBRARIES:
            return module
        file = (globals or {}).get("__file__")
        return _stand_in(module) if file and is_users(file) and not _compiles(file) else module

    builtins.__import__ = importing
    try:
        yield
    finally:
        builtins.__import__ = original


def _compiles(file: str) -> bool:
    """numba knows numpy's own functions only."""
    return b"numba" in Path(file).read_bytes()
