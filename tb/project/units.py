"""From a project file to specs, and from a spec to its unit."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...golden.config import Config
from ...golden.errors import ChaosError, unknown
from ...golden.formats import Format
from ...golden.precision import Node, Precision
from ..design import Design
from ..job import Files, Spec
from ..unit import Pin, Port, Unit
from .files import gather
from .functions import Function
from .handshakes import handshake
from .oracle import Oracle
from .parameters import check_parameter, parameter
from .python_models import Interface
from .schema import PortTable, UnitTable, Value, expand, read_project, real, whole
from .workload import uniform_workload

_MAX_CONFIGURATIONS = 1000
_MAX_PORT_BITS = 1 << 20
_SETTLE_CYCLES = 2
_FLUSH_CYCLES = 64  # of zeros, for a design without a reset


def project_specs(path: Path, only: str | None = None) -> list[Spec]:
    """One for each unit and each combination of its matrix."""
    units, specs = read_project(path), []
    if only is not None and only not in units:
        raise unknown(f"unit of {path.name}", only, units)
    for name, table in units.items():
        if not 1 <= math.prod(map(len, table.matrix.values())) <= _MAX_CONFIGURATIONS:
            raise ChaosError(f"{path.name}: the matrix of {name} must give 1 to {_MAX_CONFIGURATIONS} configurations")
        for values in itertools.product(*table.matrix.values()) if only in (None, name) else ():
            config = Config(parameters=dict(zip(table.matrix, values, strict=True)))
            specs.append(Spec(name=name, unit=name, file=str(path.resolve()), config=config))
    return specs


def _names(table: UnitTable, config: Config) -> tuple[dict[str, Value], dict[str, Value]]:
    """The parameters, and all that an expression can use: those and `frac`."""
    if config.format or config.group_bits:
        raise ChaosError("a project's formats are set by port: use --format PORT=FORMAT")
    frac = table.frac_bits if table.frac_bits is None or config.frac_bits is None else config.frac_bits
    names: dict[str, Value] = {} if frac is None else {"frac": frac}
    written = table.parameters | config.parameters
    # Plain values first, so that an expression can use one that the matrix or the command line sets.
    for name in sorted(written, key=lambda name: "{" in str(written[name])):
        names[name] = check_parameter(name, expand(written[name], names))
    return {name: names[name] for name in written}, names


def _port(name: str, table: PortTable, names: Mapping[str, Value], config: Config) -> Port:
    fmt = Format.parse(config.formats.get(name) or str(expand(table.format, names)))
    count = None if table.count is None else whole(f"the count of '{name}'", table.count, names, 1)
    if fmt.width * (count or 1) > _MAX_PORT_BITS:
        raise ChaosError(f"'{name}' is wider than {_MAX_PORT_BITS:,} bits, the limit for a port")
    if table.min is None and table.max is None:
        return Port(name, fmt, count)
    low = fmt.min_raw if table.min is None else math.ceil(real(f"the min of '{name}'", table.min, names) * 2**fmt.frac)
    high = (
        fmt.max_raw if table.max is None else math.floor(real(f"the max of '{name}'", table.max, names) * 2**fmt.frac)
    )
    low, high = max(low, fmt.min_raw), min(high, fmt.max_raw)
    if low > high:
        raise ChaosError(f"no value of {fmt.describe()} lies between the min and max of '{name}'")
    return Port(name, fmt, count, (low, high))


def _table(spec: Spec) -> tuple[UnitTable, Path]:
    units = read_project(path := Path(str(spec.file)))
    if spec.unit not in units:
        raise unknown(f"unit of {path.name}", spec.unit, units)
    return units[spec.unit], path


def project_files(spec: Spec) -> Files:
    table, path = _table(spec)
    return spec.files or gather(table, path.parent, _names(table, spec.config)[1])


def build_project_unit(spec: Spec) -> Unit:
    (table, path), config = _table(spec), spec.config
    root = path.parent
    _check_table(table, config)
    parameters, names = _names(table, config)
    inputs, outputs = ([_port(n, t, names, config) for n, t in side.items()] for side in (table.inputs, table.outputs))
    forced = {node: Format.parse(str(expand(name, names))) for node, name in table.formats.items()}
    modes = config.rounding or table.rounding, config.overflow or table.overflow
    precision = Precision(inputs[0].format, *modes, forced)
    extras = {"parameters": parameters, "formats": {port.name: port.format for port in (*inputs, *outputs)}}
    extras |= {"frac": names.get("frac"), "rounding": modes[0], "overflow": modes[1]}
    shape = table.handshake
    interface = Interface(inputs, outputs, handshake(shape, inputs, outputs, names, False).ratio, extras)
    oracle = Oracle(table, root, interface, precision)
    link, files = handshake(shape, inputs, outputs, names, oracle.stateful), project_files(spec)
    tolerance = None if table.model else real("the tolerance", table.tolerance, names)
    if tolerance is not None and tolerance < 0:
        raise ChaosError(f"the tolerance must not be negative, and is {tolerance:g}")
    swept = "frac" in names
    settle = table.reset.settle if table.reset and not link.pacing.gapless else 0
    unit = Unit(
        name=spec.name,
        design=Design(
            top=table.top or (table.myhdl or "").rpartition(":")[2] or spec.unit,
            sources=tuple(files.sources),
            parameters={name: parameter(name, value) for name, value in parameters.items()},
            images={name: file.read_bytes() for name, file in files.images.items()},
            include_dirs=tuple(files.include_dirs),
            library_dirs=tuple(files.library_dirs),
            defines=tuple(files.defines),
        ),
        inputs=(link.source,),
        output=link.sink,
        model=oracle.model,
        workload=partial(uniform_workload, table, link, oracle.reference, tolerance),
        latency=link.latency,
        precision=replace(precision, base=Format(int(names["frac"]) + 1, int(names["frac"]))) if swept else None,
        nodes=tuple(Node(port.name, port.format, "ports", port.count or 1, port.range) for port in inputs),
        stateful=oracle.stateful,
        needs_history=oracle.needs_history,
        legalise=link.legalise,
        ratio=link.ratio,
        assumed_frame=link.assumed_frame,
        tolerance=tolerance,
        clock=table.clock,
        reset=Pin(table.reset.port, table.reset.active == "low") if table.reset else None,
        reset_cycles=whole("reset.cycles", table.reset.cycles, {}, 1)
        if table.reset
        else _FLUSH_CYCLES + (link.latency or 0),
        settle_cycles=_SETTLE_CYCLES if settle is None else whole("reset.settle", settle, {}, 0),
        must_settle=bool(settle),
        ties=table.ties,
        unchecked=tuple(table.unchecked),
        pacing=link.pacing,
        timeout=None if shape.timeout is None else whole("the timeout", shape.timeout, {}, 1, 10**9),
        multipliers=sum(port.count or 1 for port in inputs),
        settings=parameters,
        depends_on=(path, *files.lists, *files.data, *files.images.values(), *oracle.files),
        imported=oracle.imported,
        globs=tuple(files.globs),
    )
    return _with_myhdl(unit, table, root, parameters) if table.myhdl else unit


def _check_table(table: UnitTable, config: Config) -> None:
    if not (table.sources or table.myhdl):
        raise ChaosError("give `sources`, or a MyHDL block as `myhdl`")
    if not (table.inputs and table.outputs):
        raise ChaosError("a unit needs at least one port under `inputs` and one under `outputs`")
    if not table.model and not (table.reference and table.tolerance is not None):
        raise ChaosError("give a `model`, or a float `reference` with a `tolerance`")
    if table.model and table.tolerance is not None:
        raise ChaosError("a `model` is compared exactly; `tolerance` goes with a `reference` alone")
    if not table.clock and table.handshake.kind != "combinational":
        raise ChaosError(f"a '{table.handshake.kind}' handshake needs a `clock`")
    for name in config.formats:
        if name not in table.inputs | table.outputs:
            raise unknown("port", name, table.inputs | table.outputs)
    pins = [
        v.lstrip("!~")
        for k, v in table.handshake
        if isinstance(v, str) and k not in ("kind", "latency", "interval", "frame")
    ]
    named = [
        *table.inputs,
        *table.outputs,
        *table.ties,
        *table.unchecked,
        *pins,
        table.clock,
        table.reset and table.reset.port,
    ]
    if twice := [name for name in named if name and named.count(name) > 1 and name != table.handshake.in_ready]:
        raise ChaosError(f"the port '{twice[0]}' is given two roles")


def _with_myhdl(unit: Unit, table: UnitTable, root: Path, parameters: Mapping[str, Value]) -> Unit:
    from .myhdl_block import converted

    block = Function(str(table.myhdl), root)
    text = converted(block, unit, table.reset, parameters)
    design = replace(unit.design, parameters={}, generated={f"{unit.design.top}.v": text})
    return replace(unit, design=design, depends_on=(*unit.depends_on, *block.files, *block.data))
