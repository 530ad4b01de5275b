"""The command as users call it: real data, bad input, and the files that a run leaves."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from chaosrtl.golden import Model
from chaosrtl.tb.targets import resolve, setup_of

SP500 = "series/investing-sp500/S&P 500 Historical Data.csv"


def test_real_series_through_the_rtl(cli, shared, tmp_path):
    trained = cli("train", "esn", shared / SP500, "-o", "sp500.npz", "--json").json
    assert set(trained["metrics"]) == set(trained["baseline"]) == {"mse", "mae", "mape", "r2"}
    done = cli("regress", "sp500.npz", "--json")
    bulk = done.json["results"][0]
    assert done.returncode == 0
    assert (bulk["tests"]["data"], bulk["mismatches"], bulk["overflows"]) == (4872, 0, 0)
    assert bulk["max_error"] < 5e-4
    assert bulk["metrics"]["mse"] < 1.25 * bulk["metrics"]["persistence_mse"]

    out = tmp_path / "chaosrtl-out"
    assert len(json.loads((out / "results.json").read_text())["results"]) == 2
    assert len(ElementTree.parse(out / "junit.xml").findall(".//testcase")) == 2
    assert "data:image/png" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["regress", "tanh", "--format", "Q3,16"], "", "cannot read the format 'Q3,16'"),
        (["regress", "tanh", "--format", "UQ3.16"], "", "take signed formats"),
        (["regress", "esn", "--format", "stat=Q2.16"], "", "did you mean 'state'"),
        (["regress", "esn", "--format", "w_out=Q1.16"], "", "weight w_out["),
        (["regress", "dot", "-p", "length=0"], "", "from 1 to 4096"),
        (["regress", "tahn"], "", "did you mean 'tanh'"),
        (["regress", "input"], "PK\x03\x04 damaged", "input is damaged"),
        (["replay", "input"], "{}", "input is damaged"),
        (["train", "esn", "input", "-o", "m.npz"], "", "empty"),
        (["train", "esn", "input", "-o", "m.npz"], "close\n" + "5\n" * 300, "constant"),
        (["train", "esn", "input", "-o", "m.npz"], "close\n1\n2\n4\n", "too short"),
        (["train", "esn", "input", "-o", "input"], "close\n1\n2\n4\n", "would replace"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, tmp_path, arguments, content, message):
    (tmp_path / "input").write_text(content)
    done = cli(*arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["input"]


def test_doctor_and_list(cli):
    assert {tool["name"] for tool in cli("doctor", "--json").json["tools"]} >= {"icarus", "verilator"}
    units = {unit["unit"]: unit for unit in cli("list", "--json").json["units"]}
    assert units["dot"]["parameters"] == {"length": 100}


def test_plugin_under_xdist(pytester):
    pytester.makepyfile("""
        import pytest
        from chaosrtl.golden import Config

        @pytest.mark.parametrize("width", ["Q3.5", "Q3.6", "Q1.6"])  # Q1.6 cannot hold the output
        def test_dot(chaosrtl, width):
            config = Config(formats={"out": width}, parameters={"length": 4})
            (record,) = chaosrtl("dot", config=config, only=["data"])
            assert (record.seed, record.simulator) == (7, "icarus")
    """)
    result = pytester.runpytest_subprocess("-n2", "--chaosrtl-sim=icarus", "--chaosrtl-seed=7", "--chaosrtl-vectors=50")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*node 'out' overflowed*"])
    assert len(json.loads((pytester.path / "chaosrtl-out" / "results.json").read_text())["results"]) == 3


def test_init_prints_nothing_but_its_message(cli):
    done = cli("init", Path(__file__).parent.parent / "examples/stream_mac/mac.v")
    assert (done.returncode, done.stderr) == (0, "")


def test_saved_formats_keep_their_network_on_another_unit(tmp_path):
    Model("mlp_rossler").save(tmp_path / "saved.npz")
    (spec,) = resolve([tmp_path / "saved.npz"], unit="mlp_unrolled")
    assert setup_of(spec).config.parameters == {"system": "rossler"}
