"""The page, figures and data files of the forecasting study."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..golden.files import safe_name, write_text
from .exports import write_csv, write_figures
from .html import Section, render_page
from .plots import Figure
from .records import Curve, Plot
from .study import Study, summary_table, tests_table

Weights = Mapping[tuple[str, str], Mapping[str, np.ndarray]]  # by model and initialiser, and then by kind
_BINS = 30


def write_study(study: Study, weights: Weights, folder: Path) -> None:
    sections = [Section(name, [summary_table(study, name)], [_boxes(study, name)]) for name in study.distinct("series")]
    histograms = [_histograms(weights, model) for model in study.distinct("model")]
    sections.append(Section("Initial weights, for seed 0", figures=histograms))
    write_text(folder / "study.json", study.model_dump_json(indent=1) + "\n")
    write_csv(folder / "runs.csv", [run.model_dump() for run in study.runs])
    write_csv(folder / "summary.csv", study.summary)
    write_figures([figure for section in sections for figure in section.figures], folder)
    write_text(folder / "study.html", render_page("chaosrtl study", [tests_table(study)], sections))


def _boxes(study: Study, series: str) -> Figure:
    names, plots = study.distinct("initialiser"), []
    simple = [row for row in study.summary if row["series"] == series and "initialiser" not in row]
    for model in study.distinct("model"):
        samples = [study.mse(series=series, model=model, initialiser=name) for name in names]
        curves = [Curve.of(row["model"], [-0.5, len(names) - 0.5], [row["mse"]] * 2) for row in simple]
        curves += [Curve.of(names[n], np.full(len(mse), n), mse, "box") for n, mse in enumerate(samples)]
        plots.append(Plot(title=model.upper(), x_label="", y_label="test MSE", curves=curves, log_y=True))
    return Figure(f"mse-{safe_name(series)}", plots, shared_axes=True)


def _histograms(weights: Weights, model: str) -> Figure:
    def curve(kind: str, values: np.ndarray) -> Curve:
        counts, edges = np.histogram(values, _BINS)
        return Curve.of(kind, np.repeat(edges, 2), np.r_[0, np.repeat(counts / len(values), 2), 0])

    plots = [
        Plot(
            title=f"{model.upper()}, {name}", x_label="weight", y_label="share", curves=list(map(curve, k, k.values()))
        )
        for (owner, name), k in weights.items()
        if owner == model
    ]
    return Figure(f"weights-{model}", plots, columns=3)
