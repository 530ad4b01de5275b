"""numba decorators. `inline` functions are shared between files; `kernel` functions are cached on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from .files import cache_dir, digest

# numba invalidates a cached kernel only when its own file changes, not when a function that it calls
# does. So the cache folder is named after every file that holds such a function.
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_CACHE = cache_dir() / "kernels" / digest(*(text for text in _SOURCES if b"inline" in text))


def inline(function: Callable[..., Any]) -> Any:
    return numba.njit(function, forceinline=True, error_model="numpy", no_cpython_wrapper=True)


def kernel(function: Callable[..., Any]) -> Any:
    users_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    finally:
        numba.config.CACHE_DIR = users_cache
