import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated

from typer import Argument, Option

from ..golden.errors import ChaosError
from . import options as o
from .output import finish, show
from .train import check_output

_TESTED_BYTES = 12_500_000  # 100 sequences of a million bits


def prng(
    system: Annotated[str, Argument(help="lorenz, chen, rossler, a trained .npz, or pcg64. With --test, any file.")],
    count: Annotated[
        int | None, Option("--bytes", min=1, metavar="N", help="Default: endless, or 100 Mbit with --test.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")] = None,
    test: Annotated[bool, Option("--test", help="Run NIST SP 800-22 on the bytes.")] = False,
    recipe: Annotated[
        str, Option(metavar="hardware|mlp|ode", help="The last two are the published ones.")
    ] = "hardware",
    sequence_bits: Annotated[int, Option(help="The length of each tested sequence.")] = 1_000_000,
    seed: o.Seed = 0,
    formats: o.Formats = None,
    parameters: o.Parameters = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Write random bytes from a chaotic oscillator, or test them. Not for cryptography."""
    from ..golden.files import atomic
    from ..reports.tables import nist_table
    from ..tb import randomness

    config, is_data = (
        o.configuration(formats, None, None, parameters),
        Path(system).exists() and not system.endswith(".npz"),
    )
    if test and is_data:
        chunks, how = randomness.first_bytes(randomness.file_bytes(Path(system)), count), ""
    else:
        count = count or (_TESTED_BYTES if test else None)
        chunks, how = (
            randomness.random_bytes(system, count, seed, recipe, config),
            f"{recipe} seed={seed} {config}".strip(),
        )
    if not (output or test) and (as_json or sys.stdout.isatty()):
        raise ChaosError("raw bytes need a pipe or -o FILE")
    record, written = None, 0
    with contextlib.suppress(BrokenPipeError), contextlib.ExitStack() as stack:  # a reader may have had enough
        if output:
            check_output(system, output)
            special = output.exists() and not output.is_file()  # a named pipe or a device is written, not replaced
            if not (count or special or is_data):
                raise ChaosError("-o needs --bytes, or the file would have no end")
            chunks = _copied(
                chunks, stack.enter_context((output if special else stack.enter_context(atomic(output))).open("wb"))
            )
        elif not test:
            chunks = _copied(chunks, stack.enter_context(open(sys.stdout.fileno(), "wb", closefd=False)))
        record = randomness.assess_randomness(chunks, Path(system).name, how, sequence_bits, out) if test else None
        written = sum(map(len, chunks))
    if record:
        finish([record], as_json, out, nist_table(record))
    if as_json:
        show({"file": str(output), "bytes": written}, as_json)


def _copied(chunks: Iterator[bytes], file: IO[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        file.write(chunk)
        yield chunk
