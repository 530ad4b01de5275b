"""Find each EDA tool on PATH, or install a pinned one from conda-forge into the user's cache."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from ..golden.errors import ChaosError
from ..golden.files import cache_dir


@dataclass(frozen=True)
class Requirement:
    programs: tuple[str, ...]  # the first tells the version
    version_flag: str
    least: tuple[int, ...]
    package: str | None = None  # on conda-forge
    also_needs: tuple[str, ...] = ()  # which the package brings along


REQUIREMENTS = {
    "icarus": Requirement(("iverilog", "vvp"), "-V", (11,), "iverilog 13.*"),
    "verilator": Requirement(("verilator",), "--version", (5, 36), "verilator 5.052.*", ("make", "c++")),
    "yosys": Requirement(("yosys", "yosys-abc"), "-V", (0, 60), "yosys 0.69.*"),
    "ghdl": Requirement(("ghdl",), "--version", (2,)),
}
OFFLINE = "CHAOSRTL_NO_DOWNLOAD"
# cocotb-test, cocotb and make let these override what we ask for.
_OVERRIDING = re.compile(r"SIM|WAVES|TOPLEVEL|MODULE|TESTCASE|RANDOM_SEED|MAKEFLAGS|OPT|(COCOTB|PYGPI|GPI)_.*")


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _OVERRIDING.fullmatch(name)}


@dataclass(frozen=True)
class Tool:
    name: str
    version: str | None = None
    path: Path | None = None
    prefix: Path | None = None  # where we installed it

    @property
    def identity(self) -> tuple[object, ...]:
        return self.name, self.version, self.path, *(os.environ.get(n) for n in ("CXXFLAGS", "CPPFLAGS"))

    @property
    def env(self) -> dict[str, str]:
        env = clean_environment()
        if self.prefix:
            # The prefix's own python and perl come last, so that they shadow nothing of the user's.
            env["PATH"] = os.pathsep.join([str(self.prefix / "front"), env.get("PATH", ""), str(self.prefix / "bin")])
            env.pop("VERILATOR_ROOT", None)
        return env


def on_path(name: str) -> tuple[Tool | None, str]:
    """The tool on PATH if it is good enough, and what was found there."""
    need = REQUIREMENTS[name]
    path = shutil.which(need.programs[0])
    if not path:
        return None, "not on PATH"
    version = _version(Tool(name, path=Path(path)))
    if version is None or tuple(map(int, version.split("."))) < need.least:
        least = ".".join(map(str, need.least))
        return None, f"{path} is version {version or 'unknown'}, and {least} or later is needed"
    if missing := [program for program in (*need.programs, *need.also_needs) if not shutil.which(program)]:
        return None, f"{path} needs {' and '.join(missing)}, which PATH lacks"
    return Tool(name, version, Path(path)), f"{path}, version {version}"


def _prefix(name: str) -> Path:
    return cache_dir() / "tools" / re.sub(r"\W+", "-", REQUIREMENTS[name].package or name).strip("-")


def installed(name: str) -> Tool | None:
    """Our own copy. Its version file is written last, so an interrupted installation does not count."""
    prefix = _prefix(name)
    version = (prefix / "version").read_text() if (prefix / "version").is_file() else ""
    return Tool(name, version, prefix / "bin" / REQUIREMENTS[name].programs[0], prefix) if version else None


def find_tool(name: str) -> Tool:
    """A tool that we have no requirement for, such as a commercial simulator, is left to PATH."""
    if name not in REQUIREMENTS:
        return Tool(name)
    tool, found = on_path(name)
    if tool := tool or installed(name):
        return tool
    if not REQUIREMENTS[name].package:
        raise ChaosError(f"{name} is missing ({found}); install it, for example with `apt install {name}`")
    if _offline():
        raise ChaosError(f"{name} is missing ({found}), and {OFFLINE} forbids downloading it")
    _prefix(name).parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{_prefix(name)}.lock"):
        return installed(name) or _install(name)


def _install(name: str) -> Tool:
    import rattler

    need, prefix, downloads = REQUIREMENTS[name], _prefix(name), cache_dir() / "downloads"
    if " " in str(prefix):
        raise ChaosError(f"{name} cannot run from '{prefix}', which has a space; set CHAOSRTL_CACHE to another folder")
    print(f"Installing {need.package} from conda-forge into {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)

    async def install() -> None:
        gateway, machine = rattler.Gateway(cache_dir=downloads / "index"), rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], [str(need.package)], gateway, virtual_packages=machine)
        await rattler.install(packages, prefix, cache_dir=downloads / "packages", show_progress=True)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        cause = str(error).strip().splitlines()[0]
        raise ChaosError(f"could not install {name} from conda-forge ({cause}); put it on PATH instead") from error
    (prefix / "front").mkdir()
    for program in need.programs:
        (prefix / "front" / program).symlink_to(prefix / "bin" / program)
    path = prefix / "bin" / need.programs[0]
    version = _version(Tool(name, None, path, prefix))
    if not version:
        raise ChaosError(f"{path} was installed but does not run on this machine; put {name} on PATH instead")
    (prefix / "version").write_text(version)
    return Tool(name, version, path, prefix)


@cache
def _version(tool: Tool) -> str | None:
    command = [str(tool.path), REQUIREMENTS[tool.name].version_flag]
    try:
        text = subprocess.run(command, capture_output=True, text=True, env=tool.env, timeout=60, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(r"\d+\.\d+", text)
    return match[0] if match else None


def survey(install: bool = False) -> list[dict[str, str | None]]:
    """For each tool: what PATH has, and what a run would use."""
    rows = []
    for name, need in REQUIREMENTS.items():
        tool, found = on_path(name)
        tool = find_tool(name) if install and need.package else tool or installed(name)
        later = f"none: {OFFLINE} is set" if _offline() else f"{need.package} from conda-forge, on first use"
        chosen = f"{tool.path}, version {tool.version}" if tool else later if need.package else "none"
        rows.append({"name": name, "found": found, "chosen": chosen, "version": tool.version if tool else None})
    return rows


def _offline() -> bool:
    return os.environ.get(OFFLINE, "0") not in ("", "0")
