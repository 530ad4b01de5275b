"""Where chaosrtl keeps files, and how it writes them without ever leaving half of one."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """Tools, builds and compiled kernels. Everything in it can be made again."""
    return Path(os.environ.get("CHAOSRTL_CACHE") or user_cache_path("chaosrtl")).absolute()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def safe_name(text: str, *qualifiers: str) -> str:
    """A file name that no other text and qualifiers share."""
    name = re.sub(r"[^\w.-]+", "_", text)
    return name if name == text and not any(qualifiers) else f"{name}-{digest(text, *qualifiers)[:8]}"


def digest(*parts: object) -> str:
    """A short hash of bytes, or of values with a stable `repr`."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return total.hexdigest()[:20]
