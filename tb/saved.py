"""Saved failures: a unit, a simulator, a seed and the smallest scenario that fails, as JSON."""

import os
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from ..golden.errors import ChaosError
from ..golden.files import write_text
from .job import Job, SavedScenario, SavedStep, Spec
from .scenario import PowerUp, Scenario, Step
from .unit import Unit

FORMAT_VERSION = 2


class SavedFailure(BaseModel):
    """Version 1 has none of the keys that have a default here and in a step. Its seed was the power-up state."""

    format_version: int
    message: str
    spec: Spec
    simulator: str
    portable: bool
    netlist: bool = False
    seed: int
    power_up: PowerUp | None = None
    cycles: int = 0
    scenario: list[SavedStep]


def save_scenario(scenario: Scenario, cycles: int = 0) -> SavedScenario:
    steps = []
    for step in scenario.steps:
        inputs = {name: values.tolist() for name, values in step.beats.items()}
        steps.append(SavedStep.model_validate(vars(step) | {"inputs": inputs, "stalls": step.stalls.tolist()}))
    return SavedScenario(steps=steps, power_up=scenario.power_up or 0, cycles=cycles)


def load_scenario(unit: Unit, saved: SavedScenario) -> Scenario:
    return Scenario(tuple(_load_step(unit, step) for step in saved.steps), saved.power_up)


def _load_step(unit: Unit, step: SavedStep) -> Step:
    beats = {name: np.array(values, object) for name, values in step.inputs.items()}
    rows = max(map(len, beats.values()), default=0)
    for port in unit.channel_of(beats).ports:
        values, (low, high) = beats[port.name], port.range
        fits = all(isinstance(v, int) and low <= v <= high for v in values.flat)
        if not rows or values.shape != port.shape(rows) or not fits:
            raise ChaosError(f"the saved values of '{port.name}' do not fit that port as it is now")
        beats[port.name] = values.astype(port.format.dtype)
    stalls = np.array([flags & 7 for flags in step.stalls] or [0], np.uint8)
    return Step(beats, stalls, **{key: value for key, value in step if key not in ("inputs", "stalls")})


def save_failure(job: Job, scenario: SavedScenario, message: str, path: Path) -> None:
    """The unit's file is named relative to `path`, so that the two can move to another machine together."""
    saved = SavedFailure(
        format_version=FORMAT_VERSION,
        message=message,
        spec=job.spec.moved(lambda name: os.path.relpath(name, path.parent)),
        simulator=job.simulator,
        portable=job.portable,
        netlist=job.netlist,
        seed=job.seed,
        power_up=scenario.power_up,
        cycles=scenario.cycles,
        scenario=scenario.steps,
    )
    write_text(path, saved.model_dump_json() + "\n")


def load_failure(path: Path) -> Job:
    try:
        saved = SavedFailure.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise ChaosError(f"{path} is damaged or is not a failure that chaosrtl saved") from error
    if saved.format_version > FORMAT_VERSION:
        raise ChaosError(f"{path} has format version {saved.format_version}; upgrade chaosrtl to replay it")
    power_up = saved.seed if saved.power_up is None else saved.power_up
    return Job(
        spec=saved.spec.moved(lambda name: os.path.normpath(path.parent.absolute() / name)),
        command="replay",
        simulator=saved.simulator,
        portable=saved.portable,
        netlist=saved.netlist,
        seed=saved.seed,
        waves=True,
        scenario=SavedScenario(steps=saved.scenario, power_up=power_up, cycles=saved.cycles),
    )
