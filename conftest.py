"""Fixtures and Hypothesis profiles of this repository. Users' options live in the pytest plugin."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from chaosrtl.golden.files import cache_dir

pytest_plugins = ["pytester"]
os.environ["CHAOSRTL_CACHE"] = str(cache_dir())  # pytester moves HOME, which would hide the tools

signal.signal(signal.SIGINT, signal.default_int_handler)  # in a background job our children would ignore Ctrl-C

_COMMAND = sys.executable, "-P", "-m", "chaosrtl.cli"
_COMMON = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=5000, derandomize=False, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def shared():
    """Other people's files, which stay outside the repository."""
    folder = Path(__file__).parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent: it holds third-party files that we cannot ship")
    return folder


@pytest.fixture
def edited(tmp_path):
    """Copy one of our modules with a piece of text replaced, and return the folder for `--rtl`."""
    from chaosrtl.rtl import sources

    def edit(module, old, new):
        text = sources(module)[-1].read_text()
        assert old in text, f"{module} no longer holds {old!r}"
        folder = tmp_path / "edited rtl"
        folder.mkdir(exist_ok=True)
        (folder / f"{module}.v").write_text(text.replace(old, new))
        return folder

    return edit


@pytest.fixture
def start(tmp_path):
    """Start the command, with a temporary folder of its own. Whatever still runs after the test is killed."""
    psutil, runs = pytest.importorskip("psutil", reason="it comes with the extra `cluster`"), []
    (tmp_path / "tmp").mkdir()

    def begin(*arguments, **options):
        options |= {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path / "tmp")}, "start_new_session": True}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        runs.append(psutil.Popen([*_COMMAND, *map(str, arguments)], **pipes, **options))
        return runs[-1]

    yield begin
    for run in runs:
        if run.poll() is None:
            run.kill()


@pytest.fixture
def cli(tmp_path):
    """Run the command in a folder of its own. The result has `.json` where --json was given."""

    def run(*arguments, env=None, cwd=tmp_path):
        command = [*_COMMAND, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        done.json = json.loads(done.stdout) if "--json" in arguments else None
        return done

    return run


_HANDSHAKES = {
    "valid": 'kind = "valid", in_valid = "s_valid", out_valid = "m_valid"',
    "stream": 'kind = "stream", in_valid = "s_valid", out_valid = "m_valid", '
    'in_ready = "s_ready", out_ready = "m_ready"',
    "start_done": 'kind = "start_done", start = "start", done = "done"',
    "latency": 'kind = "latency"',
}


@pytest.fixture
def core(tmp_path):
    """Write a project around a module `dut` with the ports clk, rst, x and y, and return its folder.

    `model` is the text of model.py, whose function is `f`. Any other keyword is a key of the unit, as TOML; one that
    is None is left out.
    """

    def write(rtl, model="def f(x):\n    return x", kind="valid", promise="", source="dut.v", **keys):
        keys = {
            "sources": f'["{source}"]',
            "clock": '"clk"',
            "reset": '"rst"',
            "handshake": f"{{ {', '.join(filter(None, (_HANDSHAKES[kind], promise)))} }}",
            "inputs": '{ x = "UQ16.0" }',
            "outputs": '{ y = "UQ16.0" }',
            "model": None if "reference" in keys and "tolerance" in keys else '"model.py:f"',
        } | keys
        (tmp_path / source).write_text(rtl + "\n")
        (tmp_path / "model.py").write_text(f"import numpy as np\n{model}\n")
        lines = [f"{key} = {value}" for key, value in keys.items() if value is not None]
        (tmp_path / "chaosrtl.toml").write_text("\n".join(["[unit.dut]", *lines, ""]))
        return tmp_path

    return write


@pytest.fixture
def check(core, tmp_path):
    """Regress what `core` writes, and return the record that failed, or else the first. `run` has the options."""
    from chaosrtl.tb import regress

    def regressed(*arguments, run=None, **keys):
        records = regress(core(*arguments, **keys), out=tmp_path / "out", **run or {})
        return next((record for record in records if record.status != "passed"), records[0])

    return regressed
