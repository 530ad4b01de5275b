"""The `chaosrtl` command. Each command imports what it needs when it runs, so that start-up stays quick."""

import json
import os
import signal
import sys

import typer

from ..golden.errors import ChaosError
from . import (
    compare,
    coverage,
    doctor,
    embed,
    export,
    importing,
    init,
    listing,
    mutate,
    parse,
    prng,
    prove,
    regress,
    replay,
    report,
    series,
    study,
    sweep,
    synth,
    train,
)
from .output import say

app = typer.Typer(
    help="Bit-exact verification of fixed-point neural hardware.\n\n"
    "Exit status: 0 all passed, 1 a check failed, 2 bad input or could not run.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_VERIFY = regress.regress, replay.replay, sweep.sweep, coverage.coverage, mutate.mutate, prove.prove
_COST = synth.synth, parse.parse, export.export, report.report, compare.compare
for _command in (init.init, *_VERIFY, *_COST, prng.prng, series.series, embed.embed, study.study, doctor.doctor):
    app.command()(_command)
app.command("import")(importing.import_model)
app.command("list")(listing.list_units)
app.add_typer(train.app, name="train")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
    except (ChaosError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else str(error)
        say(f"error: {message}")
        if "--json" in sys.argv:
            print(json.dumps({"status": "error", "error": message}))
        sys.exit(2)
