"""The pytest plugin: `--chaosrtl-*` options, and the `chaosrtl` fixture, which regresses a unit inside a test."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..reports.records import Record


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("chaosrtl")
    group.addoption("--chaosrtl-sim", action="append", metavar="NAME", help="simulator; repeatable")
    group.addoption("--chaosrtl-seed", type=int, default=0, metavar="N", help="seed of the stimulus")
    group.addoption("--chaosrtl-vectors", type=int, metavar="N", help="size of the random test")
    group.addoption("--chaosrtl-waves", action="store_true", help="keep a waveform of a short run")
    group.addoption("--chaosrtl-out", default="chaosrtl-out", metavar="DIR", help="where results go")


@pytest.fixture
def chaosrtl(request: pytest.FixtureRequest) -> Callable[..., "list[Record]"]:
    """`chaosrtl.tb.regress` with the command line's options, failing the test unless every record passed.

    Every simulation has a folder of its own and results are merged under a lock, so xdist workers do not collide.
    """
    from ..golden.errors import ChaosError
    from .regression import regress

    options = {
        name: request.config.getoption(f"chaosrtl_{name}") for name in ("sim", "seed", "vectors", "waves", "out")
    }

    def check(*targets: Any, **overrides: Any) -> "list[Record]":
        try:
            records = regress(*targets, **options | overrides)
            problems = [
                "\n  ".join([f"{r.title} ({r.simulator}): {r.message}", *r.notes, *_replay(r.failure_file)])
                for r in records
                if r.status != "passed"
            ]
        except ChaosError as error:
            problems = [str(error)]
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)
        return records

    return check


def _replay(file: str | None) -> list[str]:
    return [f"reproduce with: chaosrtl replay {file}"] if file else []
