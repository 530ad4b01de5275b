from .executor import Workers as Workers
from .exporting import export as export
from .regression import regress as regress
from .regression import replay as replay
from .sweeping import sweep as sweep
from .synthesis import synth as synth
from .targets import build as build
from .targets import resolve as resolve
