"""From what the user names (a built-in unit, a model file, a project file) to specs, and from specs to units."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..golden.config import Config
from ..golden.errors import ChaosError, unknown
from ..golden.model_file import Model, load_model
from .design import VHDL_SUFFIXES
from .job import Spec
from .project.schema import PROJECT_FILE, read_project
from .project.units import build_project_unit, project_specs
from .unit import Unit
from .units import BuiltIn, Setup, built_in_units

Target = str | Path | Spec
_building = threading.Lock()  # generators and users' modules keep global state


class Unbuildable(ChaosError):
    pass


def resolve(
    targets: Sequence[Target], config: Config | None = None, unit: str | None = None, rtl: str | Path | None = None
) -> list[Spec]:
    """With no targets, chaosrtl.toml or else all built-in units. `unit` picks a project's unit or a model's
    architecture, and the files in the folder `rtl` replace the sources of the same name."""
    listed = [name for name, entry in built_in_units().items() if entry.listed]
    specs = [
        spec
        for target in targets or ([PROJECT_FILE] if Path(PROJECT_FILE).is_file() else listed)
        for spec in _specs(target, unit)
    ]
    specs = [spec.model_copy(update={"config": (config or Config()).over(spec.config)}) for spec in specs]
    if rtl:
        specs = [spec.model_copy(update={"rtl": str(Path(rtl).resolve())}) for spec in specs]
    unique: dict[tuple[str, str], Spec] = {}
    for spec in specs:
        if (other := unique.setdefault((spec.name, str(spec.config)), spec)) != spec:
            sources = " and ".join(s.file or "the built-in one" for s in (other, spec))
            raise ChaosError(
                f"two units are called '{spec.name}' ({sources}); rename one, or run them apart with --out"
            )
    return list(unique.values())


def _specs(target: Target, unit: str | None) -> list[Spec]:
    if isinstance(target, Spec):
        return [target]
    path, here = Path(target), Path(PROJECT_FILE)
    if isinstance(target, str) and not path.is_file() and here.is_file() and target in read_project(here):
        return project_specs(here, target)
    if (path / PROJECT_FILE).is_file() and str(target).lower() not in built_in_units():
        path /= PROJECT_FILE
    if isinstance(target, str) and target.lower() in built_in_units():
        if unit:
            raise ChaosError(f"--unit chooses among the units of a model or project file, and '{target}' is neither")
        return [Spec(name=target.lower(), unit=target.lower())]
    if not path.is_file():
        if path.suffix or len(path.parts) > 1 or path.exists():
            raise ChaosError(f"{target} is not a file")
        raise unknown("unit", str(target), built_in_units())
    if path.suffix.lower() == ".toml":
        return project_specs(path, unit)
    if path.suffix.lower() in (".v", ".sv", *VHDL_SUFFIXES):
        raise ChaosError(f"{target} is RTL, and a target is the project file that describes it; see `chaosrtl init`")
    model = load_model(path)
    if project := model.info.get("project"):
        return [Spec(name=model.unit, unit=model.unit, file=project, config=model.config)]
    # The suffix keeps a user's esn.npz apart from the built-in esn.
    name = path.name if path.stem in built_in_units() else path.stem
    units = [unit] if unit else model.unit.split(",")
    if unit and unit not in (able := _able_to_run(model.unit.split(",")[0])):
        raise ChaosError(f"{path.name} does not run on '{unit}'; --unit can be {', '.join(able)}")
    return [Spec(name=f"{name}.{u}" if unit or units[1:] else name, unit=u, file=str(path.resolve())) for u in units]


def _able_to_run(own: str) -> list[str]:
    kind = built_in(own).runs or built_in(own).network
    return [
        name
        for name, entry in built_in_units().items()
        if name == own or (kind and kind in (entry.runs, entry.network))
    ]


def built_in(name: str) -> BuiltIn:
    if name not in built_in_units():
        raise unknown("unit", name, built_in_units())
    return built_in_units()[name]


def as_model(spec: Spec) -> Model:
    """A model file's worth of the spec, which builds the same unit."""
    if not spec.file or spec.is_project:
        return Model(spec.unit, config=spec.config, info={"project": spec.file} if spec.file else {})
    model = load_model(spec.file)
    # A model without weights stands for its own unit's network, whichever unit it is moved to.
    own = Config(parameters=dict(built_in(model.unit).defaults if spec.unit != model.unit and not model.arrays else {}))
    return replace(model, unit=spec.unit, config=spec.config.over(model.config.over(own)))


def small(spec: Spec) -> Spec:
    """A configuration with loadable weights, in which saturation is reachable and proofs can finish."""
    return next(iter(variants(spec)), spec)


def variants(spec: Spec) -> list[Spec]:
    """Only a built-in unit that the user left as it is has any."""
    configs = () if spec.file or str(spec.config) else built_in(spec.unit).variants
    return [spec.model_copy(update={"config": config}) for config in configs]


def setup_of(spec: Spec) -> Setup:
    model = as_model(spec)
    defaults = {} if model.arrays else built_in(spec.unit).defaults
    return Setup(model.config.over(Config(parameters=dict(defaults))), model.arrays or None)


def build(spec: Spec) -> Unit:
    with _building:
        try:
            unit = build_project_unit(spec) if spec.is_project else _build_ours(spec)
        except ChaosError as error:
            raise Unbuildable(f"{spec.name}: {error}") from None
    if spec.rtl:
        edited = {path.name: path for path in Path(spec.rtl).iterdir()}
        sources = tuple(edited.get(path.name, path) for path in unit.design.sources)
        if sources == unit.design.sources:
            raise ChaosError(f"{spec.rtl} holds none of the source files of {spec.name}")
        unit = replace(unit, design=replace(unit.design, sources=sources))
    return unit


def _build_ours(spec: Spec) -> Unit:
    setup = setup_of(spec)
    unit = built_in(spec.unit).build(setup)
    setup.check_all_used(unit)
    return replace(unit, name=spec.name, settings=setup.settings, depends_on=(Path(spec.file),) if spec.file else ())
