"""Model files: a numpy .npz of float arrays, with one JSON header and no pickles."""

import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import BaseModel, ValidationError

from .config import Config
from .errors import ChaosError
from .files import atomic

FORMAT_VERSION = 1
_MAX_BYTES = 2**31


class _Versioned(BaseModel):
    format_version: int


class _Header(_Versioned):
    unit: str = ""
    config: Config = Config()
    info: dict[str, Any] = {}


class Arrays(dict[str, np.ndarray]):
    def __missing__(self, name: str) -> np.ndarray:
        raise ChaosError(f"the model is damaged, or of another kind: it has no array '{name}'")


@dataclass(frozen=True)
class Model:
    """Trained weights and their data, with the unit and the formats that they run on by default."""

    unit: str  # several, separated by commas, where each runs a part of the model
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    config: Config = field(default_factory=Config)
    info: dict[str, Any] = field(default_factory=dict)  # settings and scores of the training

    def save(self, path: str | Path) -> None:
        header = _Header(format_version=FORMAT_VERSION, unit=self.unit, config=self.config, info=self.info)
        contents: dict[str, Any] = {"header": np.array(header.model_dump_json()), **self.arrays}
        with atomic(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **contents)


def load_model(source: str | Path | IO[bytes], name: str = "") -> Model:
    name = name or str(source)
    try:
        archive: Any = np.lib.npyio.NpzFile(source)  # type: ignore[arg-type]
        with archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > _MAX_BYTES:
                raise ChaosError(f"{name} unpacks to more than {_MAX_BYTES >> 30} GiB, the limit for a model")
            if archive.zip.testzip():  # numpy can stop reading an array before its checksum is due
                raise zipfile.BadZipFile
            arrays = Arrays(archive)
        text = str(arrays.pop("header"))
        if (version := _Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
            raise ChaosError(f"{name} has format version {version}; upgrade chaosrtl to open it")
        header = _Header.model_validate_json(text)
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        EOFError,
        ValidationError,
        ValueError,
        OSError,
        RuntimeError,
    ) as error:
        raise ChaosError(f"{name} is damaged or is not a chaosrtl model; train or import it again") from error
    for key, values in arrays.items():
        if not isinstance(values, np.ndarray) or (values.dtype.kind == "f" and not np.isfinite(values).all()):
            raise ChaosError(f"{name} is damaged: '{key}' is not an array of finite numbers")
    return Model(header.unit, arrays, header.config, header.info)
