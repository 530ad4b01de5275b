"""A real Dask scheduler with two workers on loopback, each in a folder of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from chaosrtl.golden import EsnSettings, Task, load_task
from chaosrtl.reports import load_results
from chaosrtl.reports.store import changed_sources
from chaosrtl.tb import Workers, mutate, regress, study, sweep
from chaosrtl.tb.parcel import PARCEL_FILE, REPLY_FILE, Parcel
from chaosrtl.tb.process import python
from chaosrtl.tb.regression import Job, plan, resolve, simulate

psutil = pytest.importorskip("psutil", reason="Dask is an extra")
EXAMPLE = Path(__file__).parent.parent / "examples" / "stream_mac"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.start("scheduler", "--port", "0", "--no-dashboard")
        self.address = until(lambda: (f := folder / "s.json").exists() and f.read_text().endswith("}") and f)
        self.address = json.loads(self.address.read_text())["address"]
        options = "--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", "."
        self.workers = [self.start("worker", *options) for _ in range(2)]

    def start(self, kind, *options):
        (home := self.folder / f"{kind}{len(self.processes)}").mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", "--host", "127.0.0.1", *options]
        command += ["--scheduler-file", self.folder / "s.json", "--dashboard-address", "127.0.0.1:0"]
        self.processes.append(psutil.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def simulators(self, worker):
        """A job's process and its guard are the first two below a worker."""
        children = worker.children(recursive=True)
        return children if len(children) > 3 else []


@pytest.fixture
def cluster(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    yield running
    for process in running.processes:
        if process.poll() is None:
            process.kill()
        process.wait()


def same(records):
    return [record.model_dump(exclude={"seconds"}) for record in records]


def gone(processes):
    return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


def test_a_killed_worker_loses_and_doubles_nothing(cluster, start, tmp_path):
    arguments = "sweep", "tanh", "--bits", "3:8", "--sim", "icarus", "--json"
    run = start(*arguments, "--cluster", cluster.address)
    until((tmp_path / "chaosrtl-out/results.json").exists)
    orphans = until(lambda: cluster.simulators(cluster.workers[0]))
    cluster.workers[0].kill()
    printed = json.loads(run.communicate()[0])["results"]
    assert (run.returncode, [r["frac_bits"] for r in printed]) == (0, [3, 4, 5, 6, 7, 8])
    there = sorted(load_results(tmp_path / "chaosrtl-out"), key=lambda record: record.frac_bits)
    assert same(there) == same(sweep("tanh", bits="3:8", sim="icarus", out=tmp_path / "here").results)
    assert gone(orphans)


def test_every_command_gives_its_local_results(cluster, tmp_path, edited):
    task, broken = Task.of("x", load_task("lorenz").values[:300]), edited("crtl_dot", "<= rounded", "<= rounded | 1")
    small = {"models": ["esn"], "esn": EsnSettings(10), "initialisers": ["chen", "he"], "seeds": 1}
    found = []
    for workers in (Workers(), Workers(cluster=cluster.address)):
        shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
        options = {"out": out, "workers": workers}
        records = regress(EXAMPLE, *resolve(["dot"], rtl=broken), sim="verilator", vectors=500, **options)
        records += mutate(EXAMPLE, count=10, proof_seconds=0, **options)
        failure = Path(records[-2].failure_file).read_text()
        found.append((same(records), failure, [run.mse for run in study(task, **small, **options).runs]))
        assert not any(map(changed_sources, records))
    assert [record["status"] for record in found[1][0]] == ["passed", "failed", "passed"]
    assert found[0] == found[1]


def test_a_parcel_needs_none_of_our_files(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, project := tmp_path / "project")
    (library := tmp_path / "ip").mkdir()
    (project / "mac.v").rename(library / "mac.v")
    (project / "linked").symlink_to(library)
    (project / "one.txt").write_text("1")
    monkeypatch.setenv("IP", str(project / "linked"))
    text = (project / "chaosrtl.toml").read_text().replace('"mac.v"]', '"$IP/mac.v"]\ndata = ["*.txt"]')
    (project / "chaosrtl.toml").write_text(text)
    with (project / "model.py").open("a") as model:
        model.write("\nopen(__file__.replace('model.py', 'one.txt')).close()\n")
    (job,) = plan(Job(spec=resolve([project])[0], vectors=50), ["icarus"])
    expected, parcel = simulate(job), Parcel.of(simulate, job)
    shutil.rmtree(project)
    shutil.rmtree(library)
    monkeypatch.delenv("IP")
    for sealed in (parcel.sealed(), b"another version"):
        (tmp_path / PARCEL_FILE).write_bytes(sealed)
        subprocess.run(python("parcel"), cwd=tmp_path, check=True)
        if sealed == parcel.sealed():
            result = parcel.answer((tmp_path / REPLY_FILE).read_bytes())
    assert (result.record.status, result.spec, same([result.record])) == ("passed", job.spec, same([expected.record]))
    with pytest.raises(Exception, match="another version of chaosrtl"):
        parcel.answer((tmp_path / REPLY_FILE).read_bytes())


def test_ctrl_c_or_a_lost_scheduler_stops_the_run(cluster, start):
    endless = "regress", "tanh", "--sim", "verilator", "--vectors", 10**11, "--cluster", cluster.address
    for status in (130, 2):
        run = start(*endless)
        working = until(lambda: [process for worker in cluster.workers for process in cluster.simulators(worker)])
        run.send_signal(signal.SIGINT) if status == 130 else cluster.scheduler.kill()
        errors = run.communicate(timeout=60)[1]
        assert (run.returncode, "Traceback" in errors) == (status, False)
        until(lambda working=working: gone(working), 60)
    assert "scheduler was lost" in errors


def test_an_unreachable_scheduler_is_named(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        done = cli("regress", "tanh", "--cluster", address, env={"CHAOSRTL_NO_DOWNLOAD": "1", "PATH": os.defpath})
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: cannot reach a Dask scheduler at {address}")
    assert done.stderr.count("\n") == 1
