"""A job with every file that it reads, for a machine that shares no file system with us.

The files are laid out there under one folder, each at its absolute path here, so that relative references between
them still hold. `python -m chaosrtl.tb.parcel` does the job whose parcel is in the current folder.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..golden.cache import code_hash
from ..golden.errors import ChaosError
from ..golden.files import write_bytes
from ..reports.store import source_name
from ..rtl.sources import all_sources
from .job import Spec
from .project.units import project_files
from .targets import build

PARCEL_FILE, REPLY_FILE = "parcel.pickle", "reply.pickle"
MAX_BYTES = 1 << 30
_SOURCES = "/chaosrtl-sources"  # holds the Verilog of a built-in unit, wherever each file is here


@dataclass
class Parcel:
    """In `call` and in the reply, a number stands for each spec."""

    call: bytes = b""
    originals: list[Spec] = field(default_factory=list)
    specs: list[Spec] = field(default_factory=list)  # which name nothing but `contents`
    contents: dict[str, bytes] = field(default_factory=dict)
    origins: dict[str, Path] = field(default_factory=dict)  # of each of the contents

    @classmethod
    def of(cls, work: Callable[[Any], Any], job: Any) -> "Parcel":
        parcel = cls()
        parcel.call = _dumps((work, job), lambda item: parcel._take(item) if isinstance(item, Spec) else None)
        if sum(path.stat().st_size for path in parcel.origins.values()) > MAX_BYTES:
            raise ChaosError(
                f"the files of {parcel.specs[0].name} exceed {MAX_BYTES >> 30} GiB, the limit for a cluster"
            )
        parcel.contents = {place: path.read_bytes() for place, path in parcel.origins.items()}
        return parcel

    def _take(self, spec: Spec) -> int:
        self.originals.append(spec)
        spec = spec.moved(lambda name: str(Path(name).absolute()))
        if spec.is_project:
            unit = build(spec)
            self.origins |= {str(path): path for path in unit.files()}
            files = project_files(spec).model_copy(update={"sources": list(unit.design.sources)})
            self.specs.append(spec.model_copy(update={"files": files, "rtl": None}))
        else:
            folder, edits = f"{_SOURCES}/{len(self.specs)}", Path(spec.rtl).glob("*.v") if spec.rtl else ()
            self.origins |= {f"{folder}/{path.name}": path for path in (*all_sources(), *edits)}
            self.origins |= {spec.file: Path(spec.file)} if spec.file else {}
            self.specs.append(spec.model_copy(update={"rtl": folder}))
        return len(self.specs) - 1

    def sealed(self) -> bytes:
        """The hash of our code comes first, so that another version of it can refuse the rest."""
        return code_hash().encode() + pickle.dumps((self.call, self.specs, self.contents))

    def answer(self, reply: bytes) -> Any:
        """What the job returned, with our specs and paths in it. Raises what it raised."""

        def restore(mark: int | tuple[str, ...]) -> Spec | str:
            if isinstance(mark, int):
                return self.originals[mark]
            if not mark[0] and len(mark) == 2 and mark[1] in self.origins:
                return source_name(self.origins[mark[1]])
            text = "".join(mark)
            for place, path in self.origins.items():
                text = text.replace(place, str(path))
            return text

        if isinstance(result := _loads(reply, restore), ChaosError):
            raise result
        return result


def _dumps(value: Any, mark: Callable[[Any], Any]) -> bytes:
    """A pickle in which each object that `mark` has a value for is replaced by that."""

    class Marking(pickle.Pickler):
        persistent_id = staticmethod(mark)

    Marking(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def _loads(data: bytes, restore: Callable[[Any], Any]) -> Any:
    class Restoring(pickle.Unpickler):
        persistent_load = staticmethod(restore)

    return Restoring(io.BytesIO(data)).load()


def _carry_out(sealed: bytes, root: str) -> bytes:
    specs: list[Spec] = []

    def mark(item: Any) -> int | tuple[str, ...] | None:
        if isinstance(item, Spec):
            return specs.index(item)
        return tuple(item.split(root)) if isinstance(item, str) and root in item else None

    try:
        if not sealed.startswith(code_hash().encode()):
            raise ChaosError("a worker has another version of chaosrtl; install this one on the whole cluster")
        call, carried, contents = pickle.loads(sealed[len(code_hash()) :])
        specs += [spec.moved(lambda name: root + name) for spec in carried]
        for place, content in contents.items():
            Path(root + place).parent.mkdir(parents=True, exist_ok=True)
            Path(root + place).write_bytes(content)
        for spec in specs:
            _check_complete(spec, root, contents)
        work, job = _loads(call, specs.__getitem__)
        return _dumps(work(job), mark)
    except (ChaosError, OSError) as error:
        return _dumps(ChaosError(str(error)), mark)


def _check_complete(spec: Spec, root: str, contents: dict[str, bytes]) -> None:
    """A project could name a file by an absolute path, and so check this machine's copy of it."""
    if not spec.files:
        return
    for folder in (*spec.files.include_dirs, *spec.files.library_dirs):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        unit = build(spec)
    except ChaosError as error:
        raise ChaosError(f"{error}. That was on a worker: list the files that a model opens under `data`") from None
    for path in unit.files():
        if not path.is_relative_to(root) and contents.get(str(path)) != path.read_bytes():
            raise ChaosError(f"{spec.name} names {path} by an absolute path, and a worker has another file there")


if __name__ == "__main__":
    write_bytes(Path(REPLY_FILE), _carry_out(Path(PARCEL_FILE).read_bytes(), str(Path("files").absolute())))
