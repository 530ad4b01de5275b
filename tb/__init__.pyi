from .executor import Workers as Workers
from .regression import regress as regress
from .regression import replay as replay
from .targets import build as build
from .targets import resolve as resolve
