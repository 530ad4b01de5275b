"""Ctrl-C, a full disk, and two runs in one folder."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from chaosrtl.golden.files import cache_dir
from chaosrtl.reports import load_results
from chaosrtl.tb import process, regress
from chaosrtl.tb.pool import process_pool

psutil = pytest.importorskip("psutil", reason="it comes with the extra `cluster`")
QUICK = "regress", "tanh", "--sim", "verilator", "--only", "random", "--vectors", "100"


def working(run, wanted):
    """The processes below a run, once one has `wanted` in its command line."""
    while run.poll() is None:
        try:
            if any(wanted in " ".join(child.cmdline()) for child in run.children(recursive=True)):
                return run.children(recursive=True)
        except psutil.Error:
            continue
        time.sleep(0.02)
    raise AssertionError(run.communicate())


@pytest.mark.parametrize(
    ("arguments", "wanted", "sent"),
    [
        (["regress", "tanh", "--sim", "icarus", "--vectors", "100000000"], "vvp", signal.SIGINT),
        (["regress", "tanh", "--sim", "verilator", "--vectors", "100000000000"], "bulk_bench", signal.SIGKILL),
        (["synth", "dot", "-p", "length=777"], "yosys -q", signal.SIGTERM),
        (["study", "lorenz", "--model", "esn", "--seeds", "500"], "LokyProcess", signal.SIGINT),
        (["study", "lorenz", "--model", "esn", "--seeds", "500"], "LokyProcess", signal.SIGKILL),
    ],
)
def test_a_stopped_run_leaves_no_process_and_keeps_earlier_results(start, cli, tmp_path, arguments, wanted, sent):
    cli(*QUICK)
    earlier, run = (tmp_path / "chaosrtl-out/results.json").read_bytes(), start(*arguments)
    children = working(run, wanted)
    run.send_signal(sent)
    errors = run.communicate(timeout=60)[1]
    alive = psutil.wait_procs(children, 10)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert (tmp_path / "chaosrtl-out/results.json").read_bytes() == earlier
    if sent != signal.SIGKILL:
        assert (run.returncode, errors, list((tmp_path / "tmp").iterdir())) == (130, "", [])


def test_ctrl_c_while_a_pool_starts_its_thread_is_only_an_interrupt(monkeypatch):
    start = threading.Thread.start

    def interrupted(thread):
        if threading.current_thread() is threading.main_thread():
            os.kill(os.getpid(), signal.SIGINT)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt), process_pool(1) as pool:
        pool.submit(abs, 1).result()


def test_a_stopped_build_is_not_cached(start, cli, edited):
    folder = edited("crtl_tanh", "m_data <= rounded;", f"m_data <= rounded; // {time.time()}")
    run = start(*QUICK, "--rtl", folder)
    working(run, "model.so")
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    assert list((cache_dir() / "builds").glob("*.partial"))
    assert cli(*QUICK, "--rtl", folder).returncode == 0


def test_a_full_disk_is_no_verdict_on_the_design(tmp_path, monkeypatch):
    regress("tanh", sim="icarus", only=["corners"], out=tmp_path)
    earlier = (tmp_path / "results.json").read_bytes()
    monkeypatch.setattr(process.shutil, "disk_usage", lambda path, real=shutil.disk_usage: real(path)._replace(free=0))
    with pytest.raises(OSError, match="No space left"):
        regress("tanh", only=["corners"], out=tmp_path)
    assert (tmp_path / "results.json").read_bytes() == earlier


def test_a_write_that_fails_leaves_the_earlier_file(start, cli, tmp_path):
    cli("train", "esn", "lorenz", "-o", "m.npz")
    earlier = (tmp_path / "m.npz").read_bytes()
    arguments, limit = ("train", "esn", "chen", "-o", "m.npz"), (10_000, 10_000)
    run = start(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert (run.communicate()[1], run.returncode) == ("error: m.npz: File too large\n", 2)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.npz")} == {"m.npz": earlier}


def test_runs_at_once_in_one_folder_keep_each_others_results(start, tmp_path):
    runs = [start("sweep", "tanh", "--no-rtl", "--bits", bits, "--json") for bits in ("2:9", "7:14")]
    runs += [start(*QUICK, "--json") for _ in range(2)]
    assert [len(json.loads(run.communicate()[0])["results"]) for run in runs] == [8, 8, 1, 1]
    assert [run.returncode for run in runs] == [0] * 4
    records = load_results(tmp_path / "chaosrtl-out")
    assert sorted(record.frac_bits for record in records) == [*range(2, 15), 16]
    assert "All 14 results passed" in (tmp_path / "chaosrtl-out/report.html").read_text()


def test_kernels_compiled_at_once_are_all_cached_and_a_cut_file_is_made_again(tmp_path):
    script = """if 1:
        import sys
        from chaosrtl.golden import Format, fixed, requantise
        assert requantise([5 << 20], 20, Format(64, int(sys.argv[1]))).tolist() == [5 << int(sys.argv[1])]
        assert requantise([3], int(sys.argv[2]), Format(8)).tolist() == [0]
        print(fixed._requantise.stats.cache_misses.total())
    """

    def misses():
        command, env = [sys.executable, "-P", "-c", script], os.environ | {"CHAOSRTL_CACHE": str(tmp_path)}
        runs = [subprocess.Popen([*command, "0", n], env=env, stdout=subprocess.PIPE) for n in ("150", "210")]
        return [int(run.communicate()[0]) for run in runs]

    assert min(misses()) > 0
    assert misses() == [0, 0]
    for file in (tmp_path / "kernels").glob("*/*"):
        file.write_bytes(file.read_bytes()[:1000])
    assert min(misses()) > 0
