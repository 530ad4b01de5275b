"""Lists of names as users type them."""

from collections.abc import Iterable

from .errors import unknown


def listed(names: str | Iterable[str] | None) -> list[str]:
    """Repeated or separated by commas, in any case. Each comes once."""
    items = [names] if isinstance(names, str) else names or []
    return list(dict.fromkeys(name.strip().lower() for item in items for name in item.split(",")))


def chosen_from(kind: str, names: str | Iterable[str] | None, known: Iterable[str]) -> list[str]:
    for name in listed(names):
        if name not in known:
            raise unknown(kind, name, known)
    return listed(names)
