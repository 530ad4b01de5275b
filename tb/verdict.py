"""From the results of one unit's jobs to its records: one for each simulator, with the netlist's pass in the first."""

from collections.abc import Sequence
from dataclasses import replace

from ..reports.records import Reach, Record
from .job import NETLIST, Job
from .simulate import Result

_DIFFERS = (
    "the source passes in simulation, and what synthesis makes of it does not: look for `translate_off`, "
    "`ifdef SYNTHESIS`, a copied clock, an incomplete sensitivity list, or a register without a reset"
)


def combined(finished: Sequence[tuple[Job, Result]], either: bool) -> list[Result]:
    """With `either`, a simulator that cannot compile the RTL gives only a note, if another one could."""
    results = [result for job, result in finished if not job.is_netlist_pass]
    refused = [result.record for result in results if not result.compiled]
    if either and len(refused) < len(results):
        results = [result for result in results if result.compiled]
        for result in results:
            result.record.notes += [f"ran on {result.record.simulator} alone: {gone.message}" for gone in refused]
    # Where the source has failed, the netlist can add nothing.
    if NETLIST in finished[0][0].tests and all(result.record.status == "passed" for result in results):
        results[0] = _with_netlist(results[0], finished)
    for result in results:
        result.record.notes += _out_of_reach(result.record.reach) if result.record.status == "passed" else []
    return results


def _with_netlist(source: Result, finished: Sequence[tuple[Job, Result]]) -> Result:
    job, netlist = next(((job, result) for job, result in finished if job.is_netlist_pass), (None, None))
    if not job or not netlist or not netlist.compiled:
        why = netlist.record.message if netlist else "it needs Verilator's bulk driver"
        record = source.record.but(
            netlist="not run", notes=[*source.record.notes, f"the netlist pass did not run: {why}"]
        )
        return replace(source, record=record if record.tests.keys() != {"timing"} else _nothing_ran(record))
    record, found = source.record, netlist.record
    record = record.but(
        tests=record.tests | {NETLIST: found.vectors or 0},
        vectors=(record.vectors or 0) + (found.vectors or 0),
        seconds=round((record.seconds or 0) + (found.seconds or 0), 2),
        sources=found.sources | record.sources,
    )
    if found.status == "passed":
        deeper = {"reach": found.reach, "exhaustive": found.exhaustive} if job.effort == "bulk" else {}
        return replace(source, record=record.but(netlist="passed", **deeper))
    # Only a short pass runs on the source of VHDL, so a failure of the bulk pass says nothing of a difference.
    notes = [*found.notes, *[_DIFFERS] * (found.status == "failed" and job.effort != "bulk")]
    outcome = {"status": found.status, "message": found.message, "mismatches": found.mismatches}
    return replace(netlist, record=record.but(netlist="failed", notes=notes, **outcome))


def _nothing_ran(record: Record) -> Record:
    return record.but(status="error", message="incomplete run: only the netlist pass was asked for")


def _out_of_reach(reach: Reach | None) -> list[str]:
    if not reach or not reach.beyond:
        return []
    return [f"out of reach: {', '.join(reach.beyond[:4])}{', and more' * (len(reach.beyond) > 4)}; {reach}"]
