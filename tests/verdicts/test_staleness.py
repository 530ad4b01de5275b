"""Nothing is reused once anything that it was really made from has changed."""

import shutil
from pathlib import Path

import pytest
from designs import only, valid_stage

from chaosrtl.golden import jit
from chaosrtl.reports.store import changed_sources, load_results
from chaosrtl.tb import regress, sweep

STAGE = valid_stage("y <= x;")


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_a_file_that_a_macro_includes(check, tmp_path, sim):
    rtl = '`define QUOTED(name) `"name.vh`"\n' + valid_stage("y <= x ^ FLIP;", "\n`include `QUOTED(settings)\n")
    (tmp_path / "settings.vh").write_text("localparam FLIP = 0;\n")
    first = check(rtl, run=only("corners", "netlist", sim=sim))
    assert (first.status, first.netlist) == ("passed", "passed" if sim == "verilator" else "not run")
    (tmp_path / "settings.vh").write_text("localparam FLIP = 1;\n")
    assert changed_sources(first) == [str(tmp_path / "settings.vh")]
    assert check(rtl, run=only("corners", sim=sim)).status == "failed"


def test_a_module_that_verilator_finds_beside_the_sources(check, tmp_path):
    rtl = valid_stage("y <= q;", "wire [15:0] q; leaf l (x, q);")
    leaf = "module leaf (input [15:0] d, output [15:0] q); assign q = %s; endmodule\n"
    (tmp_path / "leaf.v").write_text(leaf % "d")
    first = check(rtl, run=only("corners"))
    (tmp_path / "leaf.v").write_text(leaf % "~d")
    assert (first.status, changed_sources(first)) == ("passed", [str(tmp_path / "leaf.v")])
    assert check(rtl, run=only("corners")).status == "failed"


@pytest.mark.parametrize("rtl", [True, False])
def test_a_module_that_the_model_imports_only_when_it_runs(core, tmp_path, rtl):
    (helper := tmp_path / "common" / "helper.py").parent.mkdir()
    helper.write_text("offset = 0")
    model = f"""import sys
sys.path.append({str(helper.parent)!r})
def f(x):
    import helper
    return x + helper.offset"""
    ports = {side: f'{{ {name} = "UQ{{16 - frac}}.{{frac}}" }}' for side, name in (("inputs", "x"), ("outputs", "y"))}
    folder = core(STAGE, model, **ports, frac_bits=8)
    options = {"bits": [8], "rtl": rtl, "sim": "icarus", "out": tmp_path / "out"}
    (first,) = sweep(folder, **options).results
    helper.write_text("offset = 1")
    assert (first.status, changed_sources(first)) == ("passed", [str(helper)])
    (second,) = sweep(folder, **options).results
    assert (second.status, changed_sources(second)) == ("failed" if rtl else "passed", [])


def test_a_file_that_the_model_reads_but_not_its_own_scratch(check, tmp_path):
    (tmp_path / "offset.txt").write_text("0")
    model = """from pathlib import Path
def f(x):
    np.save(scratch := Path(__file__).with_name("scratch.npy"), x)
    return np.load(scratch) + int(np.loadtxt(Path(__file__).with_name("offset.txt")))"""
    record = check(STAGE, model, run=only("corners"))
    (tmp_path / "scratch.npy").unlink()
    (tmp_path / "offset.txt").write_text("1")
    assert (record.status, changed_sources(record)) == ("passed", [str(tmp_path / "offset.txt")])


def test_a_new_file_that_a_glob_matches_even_after_a_move(core, tmp_path, tmp_path_factory):
    regress(core(STAGE, sources='["*.v"]'), out=tmp_path / "out", **only("corners", sim="icarus"))
    moved = Path(shutil.copytree(tmp_path, tmp_path_factory.mktemp("elsewhere") / "project"))
    assert changed_sources(load_results(moved / "out")[0]) == []
    (moved / "new.v").write_text("module broken(")
    assert changed_sources(load_results(moved / "out")[0]) == [str(moved / "*.v")]


def test_kernels_are_keyed_on_modules_that_compile_nothing_themselves(tmp_path):
    keys = set()
    for constant in (1, 2):
        (tmp_path / "activations.py").write_text(f"RELU = {constant}")
        keys.add(jit._sources_hash.__wrapped__(tmp_path))
    assert len(keys) == 2
