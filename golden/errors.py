"""The errors that reach users as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ChaosError(Exception):
    """Bad input, or a job that could not run. The message names the cause and what to do next."""


def unknown(kind: str, name: str, known: Iterable[str]) -> ChaosError:
    """The error for a name that is not among `known`, with the nearest one."""
    by_lower = {item.lower(): item for item in known}
    nearest = get_close_matches(name.lower(), by_lower, n=1)
    if nearest:
        return ChaosError(f"unknown {kind} '{name}'; did you mean '{by_lower[nearest[0]]}'?")
    return ChaosError(f"unknown {kind} '{name}'; choose from: {', '.join(by_lower.values()) or '(none)'}")
