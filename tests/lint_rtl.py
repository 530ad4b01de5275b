"""Verilator's lint, which `tox -e lint` runs: every module with its defaults, and every unit as it is built."""

import pytest

from chaosrtl.rtl import sources
from chaosrtl.rtl.parameters import literal
from chaosrtl.rtl.sources import all_sources
from chaosrtl.tb import build, resolve
from chaosrtl.tb.design import Design
from chaosrtl.tb.process import run
from chaosrtl.tb.toolchain import find_tool

MODULES = [path.stem for path in all_sources()]


def lint(design, folder):
    parameters = [f"-G{name}={literal(value)}" for name, value in design.parameters.items()]
    command = ["verilator", "--lint-only", "-Wall", "--top-module", design.top, *parameters]
    status, log = run([*command, *map(str, design.lay_out(folder))], folder, find_tool("verilator").env, 300)
    assert status == 0, log


@pytest.mark.parametrize("module", MODULES)
def test_module(module, tmp_path):
    lint(Design(module, sources(module)), tmp_path)


@pytest.mark.parametrize("spec", resolve([]), ids=lambda spec: spec.name)
def test_unit(spec, tmp_path):
    lint(build(spec).design, tmp_path)
