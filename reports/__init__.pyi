from .costs import attach as attach
from .gate import compare as compare
from .gate import update_baseline as update_baseline
from .html import write_report as write_report
from .records import Record as Record
from .store import load_results as load_results
from .vendor import parse as parse
