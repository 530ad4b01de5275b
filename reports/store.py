"""results.json: the latest record under each key, and whether its sources have changed since."""

import glob
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from ..golden import files
from ..golden.errors import ChaosError
from .junit import junit_xml
from .records import Glob, Record

FORMAT_VERSION = 1
DEFAULT_OUT = Path("chaosrtl-out")
_PACKAGE = Path(files.__file__).parent.parent
_PACKAGE_PREFIX = "chaosrtl:"


class _Version(BaseModel):
    format_version: int


class _Results(_Version):
    results: list[Record]


def fingerprint(paths: Iterable[Path]) -> dict[str, str]:
    return {source_name(path): files.digest(path.read_bytes()) for path in paths}


def source_name(path: Path) -> str:
    """Our own files go by a name that is the same in every installation."""
    ours = any(path.is_relative_to(_PACKAGE / folder) for folder in ("rtl", "golden"))
    return f"{_PACKAGE_PREFIX}{path.relative_to(_PACKAGE)}" if ours else str(path)


def source_path(name: str) -> Path:
    return _PACKAGE / name.removeprefix(_PACKAGE_PREFIX)


def expanded(pattern: str, folder: Path) -> Glob:
    matches = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return Glob(folder=str(folder), pattern=pattern, matches=sorted(matches))


def changed_sources(record: Record) -> list[str]:
    """Return the files and globs that differ from when the record was made. A record with any is stale."""
    paths = {name: source_path(name) for name in record.sources}
    edited = [
        name
        for name, path in paths.items()
        if not path.is_file() or files.digest(path.read_bytes()) != record.sources[name]
    ]
    grown = [old for old in record.globs if expanded(old.pattern, Path(old.folder)).matches != old.matches]
    return [*edited, *(str(Path(old.folder, old.pattern)) for old in grown)]


def _moved(record: Record, move: Callable[[str], str]) -> Record:
    """On disk, paths are relative to results.json, so that a checkout and its results can move together."""
    sources = {name if name.startswith(_PACKAGE_PREFIX) else move(name): h for name, h in record.sources.items()}
    globs = [old.model_copy(update={"folder": move(old.folder)}) for old in record.globs]
    return record.but(sources=sources, globs=globs)


def load_results(path: str | Path = DEFAULT_OUT) -> list[Record]:
    """Read a results file, or the one in a folder."""
    file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise ChaosError(f"there are no results at {file}; run `chaosrtl regress` first")
    text = file.read_bytes()
    try:
        version = _Version.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise ChaosError(f"{file} has format version {version}; upgrade chaosrtl to read it")
        records = _Results.model_validate_json(text).results
    except ValidationError as error:
        raise ChaosError(f"{file} is damaged or is not a chaosrtl results file; move it away") from error
    return [_moved(r, lambda name: os.path.normpath(file.parent.absolute() / name)) for r in records]


def prepare(out: Path) -> list[Record]:
    """Make the output folder and read what is there, so that a run fails before its work and not after."""
    out.mkdir(parents=True, exist_ok=True)
    return load_results(out) if (out / "results.json").exists() else []


def save_results(records: list[Record], out: Path, drop: Callable[[Record], bool] | None = None) -> list[Record]:
    """Replace the keys of `records`, remove those that `drop` picks, keep the rest, and return them all."""
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        kept = {record.key: record for record in prepare(out) if not (drop and drop(record))}
        merged = list((kept | {record.key: record for record in records}).values())
        stored = [_moved(record, lambda name: os.path.relpath(name, out)) for record in merged]
        document = _Results(format_version=FORMAT_VERSION, results=stored)
        files.write_text(out / "results.json", document.model_dump_json() + "\n")
        files.write_text(out / "junit.xml", junit_xml(merged))
    return merged
