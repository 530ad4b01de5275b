"""numba decorators. `inline` functions are shared between files; `kernel` functions are cached on disk."""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, cgutils, compiler, serialize
from numba.extending import intrinsic

from .cache import cached
from .files import digest, write_bytes


def inline(function: Callable[..., Any]) -> Any:
    return numba.njit(function, forceinline=True, error_model="numpy", no_cpython_wrapper=True)


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    compiled._cache = _KernelCache(function)
    return compiled


def leaf(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing. So it needs no reference counts, and another kernel takes it in whole."""
    return kernel(function, forceinline=True, _nrt=False)


@intrinsic
def stack_block(_context: Any) -> Any:
    """256 int64 on the caller's stack, which the compiler knows to overlap no other array."""
    kind = numba.int64[::1]

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        data, array = cgutils.alloca_once(builder, cgutils.intp_t, 256), context.make_array(kind)(context, builder)
        size, stride = cgutils.intp_t(256), cgutils.intp_t(8)
        context.populate_array(array, data=data, shape=[size], strides=[stride], itemsize=stride, meminfo=None)
        return array._getvalue()

    return kind(), generate


@cache
def _sources_hash(folder: Path) -> str:
    """Hash all the Python here and in `folder`: a kernel has the constants of any module compiled into it."""
    paths = dict.fromkeys(path for place in (Path(__file__).parent, folder) for path in sorted(place.rglob("*.py")))
    return digest(numba.__version__, sys.version, *(path.read_bytes() for path in paths))


class _KernelCache(caching.NullCache):
    """One file for each signature, named by a hash.

    numba's own cache misses a change to a function that the kernel calls. And it numbers its files through an index,
    so two processes that compile at once, or one that is stopped, can leave a signature pointing at another's code.
    Without a usable cache folder the kernels still work, and are compiled again each time.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}"
        self.sources = _sources_hash(Path(function.__code__.co_filename).parent)

    def _file(self, signature: Any, context: Any) -> Path:
        folder = cached("kernels", self.sources, lambda _: None)
        return folder / f"{self.name}-{digest(signature, context.codegen().magic_tuple())}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            saved, parts = pickle.loads(self._file(signature, context).read_bytes())
            if saved == signature:
                return compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses in this process
            return
        with suppress(OSError):
            write_bytes(self._file(signature, result.target_context), serialize.dumps((signature, result._reduce())))
