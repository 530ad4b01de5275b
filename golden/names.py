"""Lists of names as users type them."""

from collections.abc import Collection, Iterable

from .errors import unknown


def chosen_from(kind: str, names: str | Iterable[str] | None, known: Collection[str]) -> list[str]:
    """The names may be repeated or separated by commas, and in any case. Each comes once."""
    items = [names] if isinstance(names, str) else names or []
    chosen = list(dict.fromkeys(name.strip().lower() for item in items for name in item.split(",")))
    for name in chosen:
        if name not in known:
            raise unknown(kind, name, known)
    return chosen
