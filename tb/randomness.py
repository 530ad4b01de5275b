"""`prng`: byte streams by name, and the NIST battery on them as a record."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..golden.config import Config
from ..golden.errors import unknown
from ..golden.forecasting import system_name
from ..golden.oscillators import SYSTEMS
from ..golden.prng import published_stream
from ..reports.records import Record
from ..reports.store import DEFAULT_OUT, save_results
from .job import Spec
from .targets import setup_of
from .units.mlp_model import network
from .units.prng import generator_of

RECIPES = ("hardware", "mlp", "ode")
_CHUNK = 1 << 17


def random_bytes(
    system: str | Path, count: int | None = None, seed: int = 0, recipe: str = "hardware", config: Config | None = None
) -> Iterator[bytes]:
    """`count` bytes in chunks, or endless. `system` is lorenz, chen, rossler, a trained oscillator's file, or pcg64,
    which is numpy's generator for comparison. "hardware" is the `prng` unit bit for bit; the others are in doubles."""
    if recipe not in RECIPES:
        raise unknown("recipe", recipe, RECIPES)
    return first_bytes(_stream(system, seed, recipe, config or Config()), count)


def _stream(system: str | Path, seed: int, recipe: str, config: Config) -> Iterator[bytes]:
    name = system_name(str(system))
    if name == "pcg64":
        rng = np.random.Generator(np.random.PCG64(seed))
        return iter(lambda: rng.bytes(_CHUNK), b"")
    if name not in SYSTEMS and (recipe == "ode" or not Path(system).is_file()):
        raise unknown("system", str(system), SYSTEMS)
    if recipe == "ode":
        return published_stream(SYSTEMS[name], SYSTEMS[name].after(np.ones((1, 3)), 100)[0], seed)
    named = Config(parameters={"system": name} if name in SYSTEMS else {})
    setup = setup_of(
        Spec(name="prng", unit="prng", file=None if name in SYSTEMS else str(system), config=config.over(named))
    )
    if recipe == "mlp":
        net = network(setup)
        return published_stream(net.mlp, net.samples[-1], seed)
    prng = generator_of(setup)
    for parameter in config.parameters.keys() - setup.settings.keys():
        raise unknown("parameter", parameter, setup.settings)
    return prng.stream(seed)


def first_bytes(chunks: Iterator[bytes], count: int | None) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:count]
        if count is not None and (count := count - len(chunk)) <= 0:
            return


def file_bytes(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_CHUNK), b"")


def assess_randomness(
    chunks: Iterator[bytes],
    name: str,
    configuration: str = "",
    sequence_bits: int = 1_000_000,
    out: str | Path = DEFAULT_OUT,
) -> Record:
    """Run NIST SP 800-22 on the bytes, and save the record."""
    from ..golden.nist import battery

    result = battery(chunks, sequence_bits)
    record = Record(
        command="prng",
        unit=name,
        configuration=configuration,
        tool="SP 800-22",
        status="failed" if result.rejected else "passed",
        message=result.rejected,
        nist=result.rows(),
        metrics={"sequences": result.sequences, "sequence_bits": result.sequence_bits},
    )
    save_results([record], Path(out))
    return record
