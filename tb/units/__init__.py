"""The built-in units. Each module here lists its own in `UNITS`, so adding one edits nothing else."""

import importlib
import pkgutil
from functools import cache

from .setup import BuiltIn, Setup, Sizing

__all__ = ["BuiltIn", "Setup", "Sizing", "built_in_units"]


@cache
def built_in_units() -> dict[str, BuiltIn]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return dict(sorted((name, unit) for module in modules for name, unit in getattr(module, "UNITS", {}).items()))
