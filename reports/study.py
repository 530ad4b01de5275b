"""The statistics of the forecasting study, and its tables."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from ..golden.errors import ChaosError
from ..golden.initialisers import CHAOTIC
from ..golden.scoring import Scores
from .tables import Table, keyed

SCORES = ("mse", "mae", "mape")


class Run(BaseModel):
    series: str
    model: str
    initialiser: str
    seed: int
    mse: float
    mae: float
    mape: float | None

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise ChaosError(f"{path} is damaged; delete it, and that run is made again") from None


class Study(BaseModel):
    runs: list[Run]
    summary: list[dict[str, Any]]  # a row for each series, model and initialiser, and for each baseline
    tests: list[dict[str, Any]]  # a row for each series and model
    zero_targets: dict[str, int]  # by series; MAPE leaves them out
    resumed: int  # runs that were found finished

    def mse(self, **which: str) -> np.ndarray:
        return np.array([run.mse for run in self.runs if all(getattr(run, key) == which[key] for key in which)])

    def distinct(self, field: str) -> list[str]:
        return list(dict.fromkeys(getattr(run, field) for run in self.runs))


def summarise(
    runs: list[Run], baselines: Mapping[str, Mapping[str, Scores]], zero_targets: dict[str, int], resumed: int
) -> Study:
    from scipy.stats import mannwhitneyu

    study = Study(runs=runs, summary=[], tests=[], zero_targets=zero_targets, resumed=resumed)
    for series, simple in baselines.items():
        for name, scores in simple.items():
            study.summary.append({"series": series, "model": name} | {score: scores[score] for score in SCORES})
        for model in study.distinct("model"):
            own, where = [r for r in runs if (r.series, r.model) == (series, model)], {"series": series, "model": model}
            for name in study.distinct("initialiser"):
                spread = _spread([run for run in own if run.initialiser == name], simple["persistence"]["mse"] or 0)
                study.summary.append(where | {"initialiser": name} | spread)
            chaotic, standard = ([r.mse for r in own if (r.initialiser in CHAOTIC) == kind] for kind in (True, False))
            if chaotic and standard:
                medians = {"chaotic_mse": float(np.median(chaotic)), "standard_mse": float(np.median(standard))}
                study.tests.append(
                    where
                    | medians
                    | {"chaotic_runs": len(chaotic), "standard_runs": len(standard)}
                    | {"p_value": float(mannwhitneyu(chaotic, standard).pvalue)}
                )
    # Holm's correction, since a study makes many such tests.
    adjusted = 0.0
    for rank, test in enumerate(sorted(study.tests, key=lambda test: test["p_value"])):
        test["p_holm"] = adjusted = max(adjusted, min(test["p_value"] * (len(study.tests) - rank), 1.0))
        lower = "chaotic" if test["chaotic_mse"] < test["standard_mse"] else "standard"
        # The smallest p that so few runs can give, when the two groups do not overlap.
        least = 2 / math.comb(test["chaotic_runs"] + test["standard_runs"], test["standard_runs"])
        test["better"] = lower if adjusted < 0.05 else "neither" if least < 0.05 else "too few runs"
    return study


def _spread(runs: list[Run], persistence: float) -> dict[str, Any]:
    row: dict[str, Any] = {"runs": len(runs), "beat_persistence": sum(run.mse < persistence for run in runs)}
    for score in SCORES:
        values = [value for run in runs if (value := getattr(run, score)) is not None]
        row[score] = float(np.mean(values)) if values else None
        row[f"{score}_std"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return row


def summary_table(study: Study, series: str) -> Table:
    headers = {f"On {series}": "model", "Initialiser": "initialiser", "Runs": "runs"}
    for score in SCORES:
        headers |= {score.upper(): score, f"{score.upper()} sd": f"{score}_std"}
    note = (
        "Means and standard deviations over seeds, on the test part, scaled by the training part to [0, 1]. "
        f"MAPE is in percent. It leaves out targets that are zero ({study.zero_targets[series]} here), and those "
        "near zero weigh most."
    )
    rows = [row for row in study.summary if row["series"] == series]
    return Table.of("Scores", rows, keyed(headers | {"Beat persistence": "beat_persistence"}), note)


def tests_table(study: Study) -> Table:
    headers = {"Series": "series", "Model": "model", "Chaotic MSE": "chaotic_mse", "He, Xavier MSE": "standard_mse"}
    headers |= {"p": "p_value", "p, corrected": "p_holm", "Better at 5%": "better"}
    note = "Medians, and a two-sided Mann-Whitney test over the runs, with Holm's correction over these rows."
    return Table.of("Chaotic against standard initialisers", study.tests, keyed(headers), note)
