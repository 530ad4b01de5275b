"""What the processes that run a bench do first, by importing this module."""

import atexit
import ctypes
import gc
import importlib
import sys
from unittest import mock

atexit.register(gc.freeze)  # or the exit spends half a second collecting numba's objects

# scipy.linalg would take a quarter of the start-up. numba imports it only to see whether np.correlate and
# np.convolve may use BLAS, and no kernel of ours calls those.
if "scipy.linalg" not in sys.modules:
    with mock.patch("numba.np.linalg.ensure_blas", side_effect=ImportError):
        importlib.import_module("numba.np.arraymath")

# Every step frees and allocates the same few megabytes. Left alone, glibc returns them and faults them in again.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
for _option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
    ctypes.CDLL(None).mallopt(_option, 32 << 20)
