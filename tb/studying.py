"""`study`: ESN against GRU, over initialisers and seeds, on any series."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..golden.cache import code_hash
from ..golden.errors import ChaosError
from ..golden.esn_training import EsnSettings
from ..golden.files import digest, write_text
from ..golden.forecasting import Task, load_task
from ..golden.gru_training import GruSettings
from ..golden.initialisers import INITIALISERS
from ..golden.names import chosen_from
from ..golden.scoring import Scores
from ..golden.torch_tools import require_torch
from ..golden.trials import Trial, baselines
from ..reports.store import DEFAULT_OUT
from ..reports.study import Run, Study, summarise
from ..reports.study_files import write_study
from .executor import Workers

MODELS = ("esn", "gru")
MAX_SEEDS = 1000


def study(
    *sources: str | Path | Task,
    models: Sequence[str] = MODELS,
    initialisers: Sequence[str] = INITIALISERS,
    seeds: int = 10,
    gru_seeds: int | None = None,
    input_scale: float | None = None,
    esn: EsnSettings | None = None,
    gru: GruSettings | None = None,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> Study:
    """Train every model with every initialiser and seed on each series, and write the findings to out/study.

    Each finished run is kept there, so a study that is stopped or widened does only what is missing. `input_scale`
    gives the input weights of every initialiser that rms.
    """
    counts, folder = {"esn": seeds, "gru": seeds if gru_seeds is None else gru_seeds}, Path(out) / "study"
    models, initialisers = chosen_from("model", models, MODELS), chosen_from("initialiser", initialisers, INITIALISERS)
    if not (sources and models and initialisers and all(1 <= count <= MAX_SEEDS for count in counts.values())):
        raise ChaosError(f"a study needs a series, a model, an initialiser, and 1 to {MAX_SEEDS:,} seeds")
    if "gru" in models:
        require_torch("a study with the GRU (--model esn leaves it out)")
    tasks = _named_apart([source if isinstance(source, Task) else load_task(source) for source in sources])
    settings: dict[str, EsnSettings | GruSettings] = {"esn": esn or EsnSettings(), "gru": gru or GruSettings()}
    trials = [
        Trial(task, replace(settings[model], initialiser=initialiser, seed=seed, input_scale=input_scale))
        for model in models
        for seed in range(counts[model])
        for task in tasks
        for initialiser in initialisers
    ]
    first = [trial for trial in trials if trial.task is tasks[0] and trial.settings.seed == 0]
    weights = {(trial.model, trial.settings.initialiser): trial.initial_weights() for trial in first}
    (folder / "runs").mkdir(parents=True, exist_ok=True)

    def file(trial: Trial) -> Path:
        return folder / "runs" / f"{digest(trial.key, code_hash())}.json"

    def named(trial: Trial, scores: Scores) -> Run:
        names = {"series": trial.task.name, "model": trial.model, "initialiser": trial.settings.initialiser}
        return Run.model_validate(names | scores | {"seed": trial.settings.seed})

    missing = [trial for trial in trials if not file(trial).is_file()]
    (workers or Workers()).computing().each(
        Trial.run, missing, "Training", lambda t, scores: write_text(file(t), named(t, scores).model_dump_json())
    )
    runs = [Run.load(file(trial)).model_copy(update={"series": trial.task.name}) for trial in trials]
    zeros = {task.name: int((task.scaled[task.split :] == 0).sum()) for task in tasks}
    result = summarise(runs, {task.name: baselines(task) for task in tasks}, zeros, len(trials) - len(missing))
    write_study(result, weights, folder)
    return result


def _named_apart(tasks: list[Task]) -> list[Task]:
    names = [task.name for task in tasks]
    return [replace(t, name=f"{t.name} ({n})") if names.count(t.name) > 1 else t for n, t in enumerate(tasks, 1)]
