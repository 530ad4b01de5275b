"""`init`: guess a module's clock, reset and handshake from its port names, and write a project to start from."""

import json
import keyword
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ...golden.errors import ChaosError
from ...golden.formats import Format
from ..bundle import render
from .ports import Module, ModulePort, read_module
from .schema import PROJECT_FILE

# The role, the direction, and a pattern for the lower-case name. Earlier roles choose first.
_ROLES = (
    ("clock", "In", r"(?!.*(_|cl.?k)en).*(clk|clock).*|ck"),
    ("reset", "In", r"(.*_)?[aisn]*(rst|reset).*|(.*_)?[asn]*clr_?n?"),
    ("in_valid", "In", r".*(valid|vld|stb|strobe).*|(.*_)?(val|dv|nd)(_.*)?"),
    ("out_ready", "In", r".*(ready|rdy).*|(.*_)?ack(_.*)?"),
    ("in_last", "In", r".*last.*"),
    ("start", "In", r".*start.*|(.*_)?(go|run|req|load|ld|begin|trigger)(_.*)?"),
    ("done", "Out", r".*(done|finish|complete).*"),
    ("out_valid", "Out", r".*(valid|vld|stb|strobe).*|(.*_)?(val|dv)(_.*)?"),
    ("in_ready", "Out", r".*(ready|rdy).*|(.*_)?ack(_.*)?"),
    ("out_last", "Out", r".*last.*"),
    ("busy", "Out", r".*(busy|idle).*"),
    ("enable", "In", r"(.*_)?(i|a?clk|clock)?(en|ena|enable|ce)(_.*)?"),
)
_ACTIVE_LOW = re.compile(r".*(_n|_ni|_no|_b|_l|_n_i|rstn|resetn|rstb|clrn)(_i)?|(.*_)?n_?(rst|reset).*")


def _guess(module: Module) -> tuple[dict[str, str], dict[str, str | int], dict[str, int]]:
    """The roles of one-bit ports, the handshake, and the ties."""
    roles: dict[str, str] = {}
    for role, direction, pattern in _ROLES:
        free = [p.name for p in module.ports if (p.direction, p.width, p.count) == (direction, 1, None)]
        if found := [name for name in free if name not in roles.values() and re.fullmatch(pattern, name.lower())]:
            roles[role] = found[0]

    def pin(role: str) -> str:
        return "!" * bool(_ACTIVE_LOW.fullmatch(roles[role].lower())) + roles[role]

    start = next((role for role in ("start", "in_valid", "enable") if role in roles), None)
    end = next((role for role in ("done", "out_valid", "in_ready", "busy") if role in roles), None)
    shake: dict[str, str | int]
    used: list[str]
    if "clock" not in roles:
        return {}, {"kind": "combinational"}, {}
    if {"in_valid", "out_valid"} <= roles.keys():
        used = [r for r in ("in_valid", "in_ready", "in_last", "out_valid", "out_ready", "out_last") if r in roles]
        shake = {"kind": "stream" if {"in_ready", "out_ready"} & roles.keys() else "valid", **{r: pin(r) for r in used}}
        if "busy" in roles and "in_ready" not in roles:
            shake |= {"kind": "stream", "in_ready": "!" * ("busy" in roles["busy"].lower()) + roles["busy"]}
    elif start and end:
        used = [start, end]
        shake = {"kind": "start_done", "start": pin(start), "done": "!" * ("busy" in roles[end].lower()) + pin(end)}
    else:
        used = ["in_valid"] * ("in_valid" in roles)
        shake = {"kind": "latency", "latency": 1, **{role: pin(role) for role in used}}
    ties = {roles["enable"]: int(pin("enable")[0] != "!")} if "enable" in roles and "enable" not in used else {}
    status = [role for role in ("busy", "done", "in_ready") if role in roles]
    return {role: roles[role] for role in ("clock", "reset", *used, *status) if role in roles}, shake, ties


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)


def _port_lines(ports: list[ModulePort]) -> list[str]:
    tables = [{"format": str(Format(p.width, 0, p.signed))} | ({"count": p.count} if p.count else {}) for p in ports]
    return [f"{_key(port.name)} = {_toml(table)}" for port, table in zip(ports, tables, strict=True)]


def init(sources: Sequence[str | Path], top: str | None = None, out: str | Path = ".") -> list[Path]:
    """Write chaosrtl.toml and a model beside it, and return their paths. Nothing is ever replaced."""
    paths, out = [Path(source) for source in sources], Path(out)
    for path in paths:
        if path.suffix.lower() not in (".v", ".sv", ".vh", ".svh") or not path.is_file():
            raise ChaosError(
                f"{path} is not a Verilog or SystemVerilog file; for other languages start from an example"
            )
    module = read_module(paths, top)
    roles, shake, ties = _guess(module)
    data = [port for port in module.ports if port.name not in (*roles.values(), *ties)]
    inputs, outputs = ([port for port in data if port.direction == way] for way in ("In", "Out"))
    status = [port.name for port in module.ports if port.direction == "Out" and port not in outputs]
    names = [re.sub(r"\W", "_", port.name) + "_" * keyword.iskeyword(port.name) for port in inputs]
    stem = re.sub(r"\W", "_", module.name)
    model = "model.py" if not (out / "model.py").exists() else f"{stem}_model.py"
    low = "reset" in roles and _ACTIVE_LOW.fullmatch(roles["reset"].lower())
    settings = {
        "sources": [os.path.relpath(path, out) for path in paths],
        "top": module.name,
        "clock": roles.get("clock"),
        "reset": "reset" in roles and {"port": roles["reset"], "active": "low" if low else "high"},
        "ties": ties,
    }
    values = {
        "module": module,
        "key": _key(module.name),
        "settings": [f"{key} = {_toml(value)}" for key, value in settings.items() if value],
        "parameters": _toml({name: int(v) for name, v in module.parameters.items() if re.fullmatch(r"-?\d+", v)}),
        "handshake": _toml(shake),
        "unchecked": _toml([name for name in status if name not in {str(pin).lstrip("!") for pin in shake.values()}]),
        "kind": shake["kind"],
        "framed": "in_last" in shake,
        "function": stem + "_" * keyword.iskeyword(stem),
        **{"model": model, "arguments": names, "outputs": [port.name for port in outputs]},
        **{"input_lines": _port_lines(inputs), "output_lines": _port_lines(outputs)},
    }
    files = {out / PROJECT_FILE: render("project.toml", **values), out / model: render("model.py.txt", **values)}
    for path in files:
        if path.exists():
            raise ChaosError(f"{path} is already there, and init replaces nothing; name another folder with --out")
    out.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with path.open("xb") as file:
            file.write(content)
    return list(files)
