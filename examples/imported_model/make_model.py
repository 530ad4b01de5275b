"""Fit a small scikit-learn network and write model.npz, for `chaosrtl regress model.npz`."""

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chaosrtl.golden import from_sklearn

x = np.random.default_rng(0).uniform(0, 3, (400, 2))
y = np.sin(x[:, 0]) * np.cos(x[:, 1])
network = MLPRegressor(hidden_layer_sizes=(8,), activation="tanh", solver="lbfgs", alpha=0.01, tol=1e-3, random_state=0)
pipeline = make_pipeline(StandardScaler(), network).fit(x, y)

model = from_sklearn(pipeline, samples=x)
model.save("model.npz")
print(f"Wrote model.npz: {model.config.format}, within {model.info['max_difference']:.1e} of scikit-learn")
