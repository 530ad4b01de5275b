"""Hypothesis draws scenarios (data, stalls and resets in mid-flight) and runs them on the live simulator."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ..scenario import Scenario, Step, scenario_of
from ..unit import Unit


class _Found(BaseException):
    """Leaves Hypothesis at once. A failure is shrunk by shrink.py, as those of the other tests are."""


def scenarios(unit: Unit, most_rows: int, latency: int) -> st.SearchStrategy[Scenario]:
    def steps(rows: int) -> st.SearchStrategy[Step]:
        beats = {
            port.name: arrays(port.format.dtype, port.shape(rows), elements=st.integers(*port.range))
            for port in unit.inputs[0].ports
        }
        stalls = st.lists(st.integers(0, 7), max_size=12).map(lambda flags: np.array([*flags, 0], np.uint8))
        cut = st.none() | st.integers(1, 2 * latency + rows) if unit.reset else st.none()
        return st.builds(Step, st.fixed_dictionaries(beats), stalls, cut)

    most_steps = 1 if unit.pacing.gapless else 3
    drawn = st.lists(st.integers(1, most_rows).flatmap(steps), min_size=1, max_size=most_steps)
    # The last step is never cut, so that what a reset leaves behind gets checked.
    return drawn.map(lambda s: scenario_of(unit, *s[:-1], Step(s[-1].beats, s[-1].stalls)))


def fuzz(strategy: st.SearchStrategy[Scenario], examples: int, start: int, passes: Callable[[Scenario], bool]) -> None:
    """Offer scenarios to `passes` until it returns false."""

    @seed(start)
    @settings(
        max_examples=examples,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def search(scenario: Scenario) -> None:
        if not passes(scenario):
            raise _Found

    with suppress(_Found):
        search()
