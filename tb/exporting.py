"""`export`: a folder with a unit's RTL, a self-checking bench and vendor scripts, which needs no Python."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ..golden.config import Config
from ..golden.errors import ChaosError
from ..golden.files import atomic, digest
from ..golden.fixed import quantise
from ..golden.rounding import Probe
from ..reports.store import DEFAULT_OUT
from ..rtl.parameters import memory_image
from .bundle import bundle, render
from .regression import file_stem
from .targets import Target, build, resolve
from .unit import Beats, Port, Unit, join, rows_of, select
from .values import corner_beats, random_beats

PARTS = {"vivado": "xcku040-ffva1156-2-e", "quartus": "EP4CGX150DF31C7"}
CLOCK_MHZ = 100.0
CORE_FILE = "core.json"
_MANIFEST = ".chaosrtl-export.json"
_CLOCKS = 6000  # of a small design, for each kind of vector


def export(
    *targets: Target,
    out: str | Path | None = None,
    config: Config | None = None,
    parts: dict[str, str] | None = None,
    clock_mhz: float = CLOCK_MHZ,
    force: bool = False,
) -> list[Path]:
    """The folder of each unit: `out` itself for a single one. A file that was edited is not replaced unless `force`."""
    specs = resolve(targets, config)
    root = Path(out) if out else DEFAULT_OUT / "export"
    folders = [root if out and len(specs) == 1 else root / file_stem(spec) for spec in specs]
    for spec, folder in zip(specs, folders, strict=True):
        write_export(exported_files(build(spec), parts or {}, clock_mhz), folder, force)
    return folders


def built_core(folder: str | Path) -> Config:
    """The configuration that builds an exported core's very hardware for another model, or refuses that model."""
    file = Path(folder) / CORE_FILE
    if not file.is_file():
        raise ChaosError(f"{folder} is not the export of a core that can load other models: it has no {CORE_FILE}")
    try:
        return Config.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise ChaosError(f"{file} is damaged; export the core again") from error


def exported_files(unit: Unit, parts: dict[str, str], clock_mhz: float) -> dict[str, bytes]:
    if not 0 < clock_mhz < 10_000:
        raise ChaosError(f"the clock must be between 0 and 10,000 MHz, not {clock_mhz}")
    design, (drives, reads), (inputs, expected) = bundle(unit), unit.pins(), _vectors(unit)
    values = {
        **{"unit": unit, "bundle": design, "top": design.top, "drives": drives, "reads": reads, "quiet": unit.quiet()},
        **{"inputs": rows_of(inputs), "outputs": rows_of(expected), "parts": PARTS | parts, "clock_mhz": clock_mhz},
        "ports": {port.name: port for channel in (*unit.inputs, unit.output) for port in channel.ports},
        "macros": [define.partition("=")[0] for define in design.defines],
    }
    names = {name: name for name in ("bench.v", "bench.f", "clock.sdc", "vivado.tcl", "quartus.tcl", "README.md")}
    names |= {"clock.xdc": "clock.sdc", f"{design.top}.core": "fusesoc.core"}
    files = {name: render(template, **values) for name, template in names.items()}
    files |= {"inputs.hex": _image(unit.inputs[0].ports, inputs), "expected.hex": _image(unit.output.ports, expected)}
    if unit.core:
        files[CORE_FILE] = unit.core.model_dump_json(exclude_defaults=True, indent=1).encode()
    if unit.loads:
        files["load.hex"] = _image(unit.inputs[1].ports, unit.loads(None))
    return design.files | files


def _vectors(unit: Unit) -> tuple[Beats, Beats]:
    """The start of the workload, then corners, then random values."""
    rng, rows = np.random.default_rng(0), max(int(_CLOCKS / unit.cost(unit.interval or 1)), 8)
    channel = unit.inputs[0]
    kinds = unit.workload(rng, Probe()).beats, corner_beats(channel, rng), random_beats(channel, rng, rows)
    inputs = unit.legalise(join([select(beats, slice(rows)) for beats in kinds]))
    expected = unit.model(None, inputs, Probe())[1]
    if unit.tolerance is not None:
        expected = {port.name: quantise(expected[port.name], port.format) for port in unit.output.ports}
    return inputs, expected


def _image(ports: Sequence[Port], beats: Beats) -> bytes:
    columns = np.hstack([beats[port.name].reshape(rows_of(beats), -1).astype(object) for port in ports])
    return memory_image(columns, [port.format.width for port in ports for _ in range(port.count or 1)])


def write_export(files: dict[str, bytes], folder: Path, force: bool) -> None:
    manifest = folder / _MANIFEST
    ours = manifest.read_text() if manifest.is_file() else ""
    for name, content in files.items():
        there = (folder / name).read_bytes() if (folder / name).exists() else content
        if there != content and digest(there) not in ours and not force:
            raise ChaosError(f"{folder / name} was edited, or is not from an export; --force replaces it")
    listing = json.dumps({name: digest(content) for name, content in files.items()}, indent=1)
    with ExitStack() as stack:  # no file takes its place until all are written
        for name, content in ({_MANIFEST: listing.encode()} | files).items():
            stack.enter_context(atomic(folder / name)).write_bytes(content)
