"""Read a module's ports and parameters with slang."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyslang import Bag, DiagnosticEngine, SourceManager, ast, parsing, syntax

from ...golden.errors import ChaosError, unknown


@dataclass(frozen=True)
class ModulePort:
    name: str
    direction: str  # In, Out or InOut
    width: int
    signed: bool
    count: int | None  # of a packed array of vectors


@dataclass(frozen=True)
class Module:
    name: str
    ports: list[ModulePort]
    parameters: dict[str, str]
    missing: list[str]  # modules that it instantiates and that no file has


def read_module(paths: Sequence[Path], top: str | None = None) -> Module:
    try:
        return _read(paths, top, None)
    except ChaosError as error:
        try:  # older Verilog may use `bit` or `do` as a name
            return _read(paths, top, type(ast.CompilationOptions().languageVersion).v1364_2005)
        except ChaosError:
            raise error from None


def _read(paths: Sequence[Path], top: str | None, language: Any) -> Module:
    sources, options, preprocessor = SourceManager(), ast.CompilationOptions(), parsing.PreprocessorOptions()
    options.topModules = {top} if top else set()
    if language:
        preprocessor.languageVersion = language
    compilation = ast.Compilation(Bag([options]))
    tree = syntax.SyntaxTree.fromFiles([str(path) for path in paths], sources, Bag([preprocessor]))
    if errors := [d for d in tree.diagnostics if d.isError()]:
        raise ChaosError(DiagnosticEngine.reportAll(sources, errors[:1]).splitlines()[0])
    compilation.addSyntaxTree(tree)
    tops = list(compilation.getRoot().topInstances)
    if top and not tops:
        raise unknown("module", top, [definition.name for definition in compilation.getDefinitions()])
    tops = [instance for instance in tops if len(instance.body.portList)]  # a test bench has none
    if len(tops) != 1:
        names = ", ".join(instance.name for instance in tops or compilation.getDefinitions()) or "no module"
        raise ChaosError(f"cannot tell which module to check (found {names}); name it with --top")
    body, ports = tops[0].body, []
    for port in body.portList:
        kind = getattr(port, "type", None)
        if kind is None or not kind.isIntegral:
            raise ChaosError(f"port '{port.name}' is not a plain vector; wrap {body.name} in a module whose ports are")
        element = kind.canonicalType.elementType if kind.canonicalType.isPackedArray else None
        packed = element is not None and element.bitWidth > 1
        width = element.bitWidth if element is not None and packed else kind.bitWidth
        signed = kind.isSigned or bool(element is not None and element.isSigned)
        ports.append(
            ModulePort(port.name, port.direction.name, width, signed, kind.bitWidth // width if packed else None)
        )
    parameters = {p.name: str(p.value) for p in body.parameters if not p.isLocalParam and hasattr(p, "value")}
    absent = [d for d in compilation.getAllDiagnostics() if "UnknownModule" in str(d.code)]
    return Module(body.name, ports, parameters, sorted({str(d.args[0]) for d in absent}))
