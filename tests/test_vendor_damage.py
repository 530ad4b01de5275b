"""A truncated or damaged file gives an error that names it, or right figures, and never a wrong one."""

import json
import tracemalloc

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from test_vendor_samples import SAMPLES, figures, sta, timing

from chaosrtl.golden.errors import ChaosError
from chaosrtl.reports.vendor import parse

JUNK = st.sampled_from([b"\0", b"\xff", b"#", b"\x1b"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "victim.rpt"


@pytest.fixture(scope="module")
def public(shared):
    folder = shared / "vendor-reports"
    paths = [folder / case["file"] for case in json.loads((folder / "expected.json").read_text())]
    cases = [(item.read_bytes(), figures(parse(item).summary())) for item in paths]
    return lambda index: cases[index]  # Hypothesis would print a list in full


def read(path, content):
    """The figures of `content`, or None when it is refused properly."""
    path.write_bytes(content)
    try:
        return figures(parse(path).summary())
    except ChaosError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
        return None


@pytest.mark.parametrize("name", SAMPLES)
@seed(1)
@given(data=st.data())
def test_a_truncated_sample_is_refused_or_loses_nothing(path, name, data):
    text, expected = SAMPLES[name]
    assert read(path, text[: data.draw(st.integers(0, len(text)))].encode()) in (None, expected)


@pytest.mark.parametrize("name", SAMPLES)
@seed(2)
@given(data=st.data(), junk=JUNK, length=st.integers(1, 12))
def test_an_overwritten_sample_gives_no_wrong_figure(path, name, data, junk, length):
    text, expected = SAMPLES[name]
    content, at = text.encode(), data.draw(st.integers(0, len(text) - 1))
    assert (read(path, content[:at] + junk * length + content[at + length :]) or {}).items() <= expected.items()


@seed(3)
@given(index=st.integers(0, 31), share=st.floats(0, 1))
def test_a_truncated_public_report_is_refused_or_loses_nothing(path, public, index, share):
    content, expected = public(index)
    assert read(path, content[: int(share * len(content))]) in (None, expected)


@seed(4)
@given(index=st.integers(0, 31), share=st.floats(0, 1), junk=JUNK, length=st.integers(1, 200))
def test_an_overwritten_public_report_gives_no_wrong_figure(path, public, index, share, junk, length):
    content, expected = public(index)
    at = int(share * len(content))
    assert (read(path, content[:at] + junk * length + content[at + length :]) or {}).items() <= expected.items()


def test_a_timing_report_cut_before_its_worst_corner_is_refused(path):
    path.write_text(sta()[: sta().index("; Slow 1100mV -40C Model Setup")].rpartition("\n\n")[0] + "\n")
    with pytest.raises(ChaosError, match=r"truncated.*-40C Model Setup Summary"):
        parse(path)


@pytest.mark.parametrize(
    ("name", "whole", "part"),
    [("utilization", "4120", "412"), ("timing", "-0.250", "0.250"), ("sta report", "-0.420", "0.420")],
)
def test_a_number_that_lost_a_character_is_refused(path, name, whole, part):
    assert read(path, SAMPLES[name][0].replace(whole, part).encode()) is None


def test_a_slack_that_lost_its_heading_is_not_given_to_the_check_before(path):
    text = SAMPLES["compile log"][0].replace("0.150   0.000 clk", "0.150   0.000 clk\n####\nInfo: -3.000  -9.000 clk")
    assert read(path, text.encode()) is None


def test_a_timing_report_cut_in_its_paths_is_read_with_a_note(path):
    path.write_text(timing()[:-30])
    found = parse(path).summary()
    assert found["wns_ns"] == -0.25
    assert found["notes"][0].startswith(f"{path}: looks truncated")


@pytest.mark.parametrize("name", ["timing", "sta report"])
def test_memory_does_not_grow_with_the_report(path, name):
    text, expected = SAMPLES[name]
    path.write_text(text + f"; 0.412 ; mac/sum[3]{' ' * 200} ;\n" * 40_000)
    tracemalloc.start()
    try:
        found = parse(path).summary()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert figures(found) == expected
    assert peak < 1_000_000
