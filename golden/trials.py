"""One run of the forecasting study: a series, a network, an initialiser and a seed."""

from dataclasses import dataclass

import numpy as np

from .esn_training import EsnSettings, reservoir, train_esn
from .files import digest
from .forecasting import Task
from .gru_training import GruSettings, initial_gru, train_gru
from .scoring import Scores, fit_linear, scores

_ORDER = 10  # of the linear autoregression: the GRU's window


@dataclass(frozen=True)
class Trial:
    task: Task
    settings: EsnSettings | GruSettings

    @property
    def model(self) -> str:
        return "esn" if isinstance(self.settings, EsnSettings) else "gru"

    @property
    def key(self) -> str:
        return digest(self.task.values.tobytes(), self.task.split, self.settings)

    def run(self) -> Scores:
        settings = self.settings
        model = train_esn(self.task, settings) if isinstance(settings, EsnSettings) else train_gru(self.task, settings)
        return model.info["metrics"]

    def initial_weights(self) -> dict[str, np.ndarray]:
        """Those of the input, and the recurrent ones that are not zero."""
        if isinstance(self.settings, EsnSettings):
            esn = reservoir(self.settings)
            return {"input": esn.w_in, "recurrent": esn.w_res[esn.w_res != 0]}
        w, u, _ = initial_gru(self.settings).layers[0]
        return {"input": w.ravel(), "recurrent": u.ravel()}


def baselines(task: Task) -> dict[str, Scores]:
    windows, targets = task.windows(_ORDER, test=True)
    return {"persistence": task.persistence, "linear": scores(targets, fit_linear([task.windows(_ORDER)])(windows))}
