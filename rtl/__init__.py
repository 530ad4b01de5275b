"""The Verilog cores, and the MyHDL generators of those that their weights shape."""

from .sources import sources

__all__ = ["sources"]
