"""Import numba's array functions without scipy.linalg, which takes a quarter of a simulation's start-up.

numba imports it only to see whether np.correlate and np.convolve may use BLAS, and no kernel of ours calls those.
The processes that run a bench import this module first.
"""

import importlib
import sys
from unittest import mock

if "scipy.linalg" not in sys.modules:
    with mock.patch("numba.np.linalg.ensure_blas", side_effect=ImportError):
        importlib.import_module("numba.np.arraymath")
