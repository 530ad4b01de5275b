"""Folders in the user's cache that are built once, appear whole or not at all, and expire unused."""

import os
import shutil
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

from .files import cache_dir, digest

_KEEP_SECONDS = 30 * 24 * 3600


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """The folder for `key`. If it is not there, `build` fills a scratch folder that then takes its name."""
    folder = cache_dir() / kind / key
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                scratch = folder.with_suffix(".partial")
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                try:
                    build(scratch)
                    scratch.rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
                _expire(folder.parent)
    os.utime(folder)
    return folder


def _expire(parent: Path) -> None:
    for folder in parent.iterdir():
        try:
            if folder.is_dir() and time.time() - folder.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(folder.rename(folder.with_suffix(".expired")), ignore_errors=True)
                folder.with_suffix(".lock").unlink(missing_ok=True)
        except OSError:
            continue  # another run expired it first


@cache
def code_hash() -> str:
    """Of our models, generators and benches. What other code made is not reused."""
    folders = [Path(__file__).parent.parent / name for name in ("golden", "rtl", "tb")]
    return digest(*(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))))
