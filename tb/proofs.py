"""`prove`: the stream rules of a unit, and its round-and-saturate blocks, for every input."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..golden.config import Config
from ..golden.errors import ChaosError
from ..golden.files import write_bytes
from ..reports.records import Proof, Record
from ..reports.store import DEFAULT_OUT
from ..rtl.parameters import Bits, literal
from .bundle import Bundle, bundle, identifier, render
from .describe import attempted, blank_record
from .executor import Workers
from .job import Job, Spec
from .model_checker import TO_GATES, Verdict, check
from .regression import file_stem
from .simulate import simulate
from .targets import Target, resolve, small
from .toolchain import find_tool
from .unit import Unit
from .yosys import read_commands, run_yosys

_UNPROMISED_LATENCY = 256
_MOST_IN_FLIGHT = 1024  # without a promised latency: a FIFO may hold many
_SLOW = "if the design may rightly refuse an input for that long, give the clocks as `timeout` in the handshake"
_WAITING = ("inputs accepted", "nothing lost")  # the rules that limit a wait
_UNCOUNTED = "'nothing lost' and 'nothing repeated' were not tried: they need one output for each input"
_TOP = "chaosrtl_rules"


@dataclass(frozen=True)
class ProofJob:
    spec: Spec
    seconds: float


def prove(
    *targets: Target,
    seconds: float = 60,
    full: bool = False,
    config: Config | None = None,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> list[Record]:
    """A record for each target, with a proof for each rule. `seconds` is the time allowed for each.

    A built-in unit is proved in its small configuration, unless `full` or configured.
    """
    specs, folder = [spec if full else small(spec) for spec in resolve(targets, config)], Path(out)

    def keep(job: ProofJob, result: tuple[Record, bytes]) -> Record:
        record, waves = result
        if waves:
            record.waveform = str(folder / "waves" / f"{file_stem(job.spec)}-counterexample.vcd")
            write_bytes(Path(record.waveform), waves)
        return record

    jobs = [ProofJob(spec, seconds) for spec in specs]
    return (workers or Workers()).ready(specs, folder, "yosys").records(run_proofs, jobs, "Proving", folder, keep)


def run_proofs(job: ProofJob) -> tuple[Record, bytes]:
    """Return the record, and the waveform of the first counterexample."""
    waves = bytearray()

    def work(record: Record, unit: Unit) -> Record:
        design, proofs = bundle(unit), []
        with tempfile.TemporaryDirectory(prefix="chaosrtl-") as name:
            design.write(folder := Path(name))
            rules = dict((*_stream_rules(unit, design, 0), *_round_rule(design, folder)))
            for rule, text in rules.items():
                verdict = _checked(design, text, folder, job.seconds)
                if verdict.outcome == "failed" and rule in _WAITING and (slow := _slowness(job.spec, unit)):
                    verdict = _checked(design, dict(_stream_rules(unit, design, slow))[rule], folder, job.seconds)
                proofs.append(Proof(rule=rule, outcome=verdict.outcome, depth=verdict.depth))
                if verdict.outcome == "failed" and not waves:
                    clock = unit.clock if "round" not in rule else "fv_clock"
                    replay = f"sim -r rule.aiw -map rule.map -clock {clock} -vcd rule.vcd"
                    run_yosys(["read_rtlil rule.il", replay], folder)
                    waves.extend((folder / "rule.vcd").read_bytes())
        if not proofs:
            raise ChaosError("there is nothing to prove: the rules are for stream and valid handshakes")
        notes = [_UNCOUNTED] * (unit.ratio != (1, 1))
        return _judged(record.but(tool_version=find_tool("yosys").version, notes=notes), proofs)

    return attempted(blank_record("prove", job.spec, "yosys"), job.spec, work), bytes(waves)


def _checked(design: Bundle, rule: bytes, folder: Path, seconds: float) -> Verdict:
    (folder / "rule.v").write_bytes(rule)
    writing = "write_rtlil rule.il", "write_aiger -zinit -map rule.map rule.aig"
    run_yosys([*read_commands(design, ["rule.v"], _TOP), *TO_GATES, *writing], folder)
    return check(folder, "rule", seconds)


def _slowness(spec: Spec, unit: Unit) -> int:
    """Return the clocks that a transaction takes in simulation, if a design with no promise or timeout needs many."""
    if unit.timeout or unit.interval:
        return 0
    simulator = "ghdl" if unit.design.is_vhdl else "verilator"
    record = simulate(Job(spec=spec, simulator=simulator, effort="long", tests=("corners",))).record
    clocks = (record.latency_cycles or 0) + int(record.interval_cycles or 0) * unit.frame
    return clocks if record.status == "passed" and clocks > _UNPROMISED_LATENCY // 2 else 0


def _judged(record: Record, proofs: list[Proof]) -> Record:
    record = record.but(proofs=proofs, proved=sum(proof.outcome == "proved" for proof in proofs))
    if broken := next((proof for proof in proofs if proof.outcome == "failed"), None):
        message = f"'{broken.rule}' is broken, {broken.depth} clocks from power-up"
        return record.but(status="failed", message=message, notes=[_SLOW] * (broken.rule == "inputs accepted"))
    if unfinished := [f"'{proof.rule}' is {proof}" for proof in proofs if proof.outcome != "proved"]:
        return record.but(
            message=f"not proved: {', '.join(unfinished)}; raise --timeout, or use a smaller configuration"
        )
    return record.but(status="passed")


def _stream_rules(unit: Unit, design: Bundle, slowness: int) -> Iterator[tuple[str, bytes]]:
    """`slowness` is clocks to allow a design beyond the usual, where it promises nothing."""
    source, sink = unit.inputs[0], unit.output
    if not (source.valid and sink.valid) or unit.pacing.one_at_a_time:
        return
    applies = {
        "held while stalled": sink.ready,
        "inputs accepted": source.ready,
        "nothing lost": unit.ratio == (1, 1),
        "nothing repeated": unit.ratio == (1, 1),
        "quiet in reset": unit.reset,
    }
    drives, reads = unit.pins()
    # Weights stay as they are: a load could hold any program.
    fixed = {
        name: level for name, level in unit.quiet().items() for c in unit.inputs[1:] if c.valid and name == c.valid.name
    }
    limits = "".join(
        f" || {value} < {_signed(port.range[0])} || {value} > {_signed(port.range[1])}"
        for port in source.ports
        for n in range((port.count or 1) if port.limits else 0)
        for bits in [f"{identifier(port.name)}[{n * port.format.width}+:{port.format.width}]"]
        for value in [f"$signed({bits})" if port.format.signed else f"$signed({{1'b0, {bits}}})"]
    )
    unpromised = unit.timeout or _UNPROMISED_LATENCY + slowness
    within = unpromised if unit.latency is None else unit.latency
    most = _MOST_IN_FLIGHT if unit.interval is None else int(within / unit.interval) + 1
    values = {"drives": drives, "reads": reads, "fixed": fixed, "limits": limits, "within": within, "most": most}
    values["accepts_within"] = unpromised + (unit.latency or 0) + int(unit.interval or 0)
    for rule in filter(applies.get, applies):
        yield rule, render("stream_rules.v", unit=unit, top=design.top, rule=rule, **values)


def _signed(value: int) -> str:
    """Spell a limit so that it is compared as a signed number, whatever its size."""
    return literal(Bits(value.bit_length() + 1, value, signed=True))


def _round_rule(design: Bundle, folder: Path) -> Iterator[tuple[str, bytes]]:
    """Each shape of crtl_round that the design has, in every mode."""
    run_yosys([*read_commands(design), "blackbox *", "write_json modules.json"], folder)
    shapes = set()
    for name, module in json.loads((folder / "modules.json").read_text())["modules"].items():
        if name.startswith("$paramod") and "\\crtl_round" in name:
            values = [int(module["parameter_default_values"][key], 2) for key in ("IN_W", "SHIFT", "OUT_W")]
            shapes.add(tuple(value - (value >> 31 << 32) for value in values))
    if shapes:
        yield "round and saturate", render("round_rule.v", shapes=sorted(shapes))
