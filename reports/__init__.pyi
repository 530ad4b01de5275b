from .html import write_report as write_report
from .records import Record as Record
from .store import load_results as load_results
