"""numba decorators. `inline` functions are shared between files; `kernel` functions are cached on disk."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

from .cache import cached
from .files import digest


@cache
def _cache_for(folder: Path) -> str:
    """numba invalidates a cached kernel only when its own file changes, not when a function that it calls does. So
    the cache is named after every file, here or beside the kernel, that has compiled functions."""
    texts = [path.read_bytes() for place in (Path(__file__).parent, folder) for path in sorted(place.glob("*.py"))]
    try:
        return str(cached("kernels", digest(*(text for text in texts if b"jit import" in text)), lambda _: None))
    except OSError:  # the models work without a cache folder: numba then finds a place of its own
        return ""


def inline(function: Callable[..., Any]) -> Any:
    return numba.njit(function, forceinline=True, error_model="numpy", no_cpython_wrapper=True)


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    users_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_for(Path(function.__code__.co_filename).parent)
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy", **options)
    finally:
        numba.config.CACHE_DIR = users_cache


def leaf(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing. So it needs no reference counts, and another kernel takes it in whole."""
    return kernel(function, forceinline=True, _nrt=False)
