"""Saved failures: a unit, a simulator, a seed and the smallest scenario that fails, as JSON."""

import os
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from ..golden.errors import ChaosError
from ..golden.files import write_text
from .driver import Scenario, Step
from .job import Job, SavedStep, Spec
from .unit import Unit

FORMAT_VERSION = 1


class SavedFailure(BaseModel):
    format_version: int
    message: str
    spec: Spec
    simulator: str
    portable: bool
    seed: int
    scenario: list[SavedStep]


def save_scenario(scenario: Scenario) -> list[SavedStep]:
    return [
        SavedStep(
            inputs={n: v.tolist() for n, v in s.beats.items()}, stalls=s.stalls.tolist(), cut=s.cut, overlap=s.overlap
        )
        for s in scenario
    ]


def load_scenario(unit: Unit, saved: list[SavedStep]) -> Scenario:
    steps = []
    for step in saved:
        beats = {name: np.array(values, object) for name, values in step.inputs.items()}
        rows = max(map(len, beats.values()), default=0)
        for port in unit.channel_of(beats).ports:
            values, (low, high) = beats[port.name], port.range
            fits = all(isinstance(v, int) and low <= v <= high for v in values.flat)
            if not rows or values.shape != port.shape(rows) or not fits:
                raise ChaosError(f"the saved values of '{port.name}' do not fit that port as it is now")
            beats[port.name] = values.astype(port.format.dtype)
        steps.append(
            Step(beats, np.array([flags & 7 for flags in step.stalls] or [0], np.uint8), step.cut, step.overlap)
        )
    return tuple(steps)


def save_failure(job: Job, message: str, path: Path) -> None:
    """The unit's file is named relative to `path`, so that the two can move to another machine together."""
    spec = job.spec.moved(lambda name: os.path.relpath(name, path.parent))
    fields = {name: getattr(job, name) for name in ("simulator", "portable", "seed", "scenario")}
    saved = SavedFailure(format_version=FORMAT_VERSION, message=message, spec=spec, **fields)
    write_text(path, saved.model_dump_json() + "\n")


def load_failure(path: Path) -> Job:
    try:
        saved = SavedFailure.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise ChaosError(f"{path} is damaged or is not a failure that chaosrtl saved") from error
    if saved.format_version > FORMAT_VERSION:
        raise ChaosError(f"{path} has format version {saved.format_version}; upgrade chaosrtl to replay it")
    spec = saved.spec.moved(lambda name: os.path.normpath(path.parent.absolute() / name))
    fields = {name: getattr(saved, name) for name in ("simulator", "portable", "seed", "scenario")}
    return Job(spec=spec, command="replay", waves=True, **fields)
