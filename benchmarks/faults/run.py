"""Run chaosrtl and a plain random bench on the corpus of faults, and count what each catches.

The exit status is 1 unless chaosrtl caught every fault and passed every twin.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import corpus

PLAIN_BENCH = Path(__file__).resolve().with_name("plain_bench.py")


@dataclass(frozen=True)
class Verdict:
    """What one bench said of one design."""

    status: str  # "caught", "passed" or "error"
    seconds: float
    message: str = ""


@dataclass(frozen=True)
class Result:
    """What both benches said of one design at one seed."""

    name: str
    kind: str
    is_faulty: bool
    seed: int
    ours: Verdict
    plain: Verdict | None


def run_python(arguments, folder):
    """Return the finished process and the seconds that it took."""
    started = time.perf_counter()
    process = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    return process, time.perf_counter() - started


def last_words(process):
    """Return the last line that a process printed, for when it left no better message."""
    lines = (process.stderr.strip() or process.stdout.strip()).splitlines()
    return lines[-1] if lines else f"exit status {process.returncode}"


def run_ours(folder, seed):
    process, seconds = run_python(["-m", "chaosrtl.cli", "regress", "--json", "--seed", str(seed)], folder)
    try:
        document = json.loads(process.stdout)
    except json.JSONDecodeError:  # Python also exits with 1 when it crashes, and that is no catch.
        return Verdict("error", seconds, last_words(process))
    status = {0: "passed", 1: "caught"}.get(process.returncode, "error")
    messages = [record["message"] for record in document.get("results", []) if record["status"] != "passed"]
    return Verdict(status, seconds, messages[0] if messages else document.get("error", ""))


def run_plain(folder, seed):
    process, seconds = run_python([str(PLAIN_BENCH), str(folder), "--seed", str(seed)], folder)
    verdict_file = folder / "plain.json"
    if not verdict_file.exists():
        return Verdict("error", seconds, last_words(process))
    verdict = json.loads(verdict_file.read_text())
    return Verdict("passed" if verdict["status"] == "passed" else "caught", seconds, verdict["message"])


def judge(case, seed, with_plain):
    with tempfile.TemporaryDirectory() as name:
        folder = case.lay_out(Path(name))
        ours = run_ours(folder, seed)
        plain = run_plain(folder, seed) if with_plain else None
    return Result(case.name, case.kind, case.is_faulty, seed, ours, plain)


def result_line(result):
    cells = [f"{result.name:42}", f"seed {result.seed}"]
    for bench, verdict in (("ours", result.ours), ("plain", result.plain)):
        if verdict:
            cells.append(f"{bench} {verdict.status:6} {verdict.seconds:5.1f} s")
    cells.append(result.ours.message.partition("\n")[0])
    return "   ".join(cells).rstrip()


def totals_line(results, bench):
    """Sum up the verdicts of one bench, which is "ours" or "plain"."""
    faults = [getattr(result, bench).status for result in results if result.is_faulty]
    twins = [getattr(result, bench).status for result in results if not result.is_faulty]
    seconds = sum(getattr(result, bench).seconds for result in results)
    return (
        f"{bench}: caught {faults.count('caught')} of {len(faults)} faults, "
        f"passed {twins.count('passed')} of {len(twins)} twins, "
        f"{(faults + twins).count('error')} errors, {seconds:.0f} s"
    )


def is_right(result):
    """Say whether chaosrtl gave the verdict that the design deserves."""
    return result.ours.status == ("caught" if result.is_faulty else "passed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", metavar="GLOB", help="names such as 'fir/*' or '*/right'; by default all")
    parser.add_argument("--seed", type=int, nargs="+", action="extend", metavar="N", help="by default 0")
    parser.add_argument("--no-plain", action="store_true", help="leave the plain bench out")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every verdict to this file")
    arguments = parser.parse_args()
    try:
        cases = corpus.load(*arguments.globs)
    except LookupError as error:
        parser.error(str(error))

    results = []
    for seed in arguments.seed or [0]:
        for case in cases:
            results.append(judge(case, seed, with_plain=not arguments.no_plain))
            print(result_line(results[-1]), flush=True)

    print(totals_line(results, "ours"))
    if not arguments.no_plain:
        print(totals_line(results, "plain"))
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(result) for result in results], indent=2) + "\n")
    return 0 if all(map(is_right, results)) else 1


if __name__ == "__main__":
    sys.exit(main())
