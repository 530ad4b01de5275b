"""Our Verilog modules, one to a file."""

import re
from pathlib import Path

_FOLDER = Path(__file__).parent
_INSTANCE = re.compile(r"^\s*(crtl_\w+)\s+[#\w]", re.MULTILINE)


def all_sources() -> list[Path]:
    return sorted(_FOLDER.glob("*.v"))


def sources(*modules: str) -> tuple[Path, ...]:
    """The files of these modules and of every module below them."""
    found: dict[Path, None] = {}
    for path in (_FOLDER / f"{module}.v" for module in modules):
        below = [name for name in _INSTANCE.findall(path.read_text()) if not name.startswith("crtl_error")]
        found |= dict.fromkeys((*sources(*below), path))
    return tuple(found)
