"""Import scikit-learn's MLPRegressor, alone or behind affine scalers."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import ChaosError
from .import_common import DOUBLE_ROUNDING, Chain, activated, dense, empty_chain, mlp_model, samples_for, scaled
from .model_file import Model

_ACTIVATIONS = ("identity", "logistic", "relu", "tanh")
_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def from_sklearn(estimator: Any, samples: ArrayLike | None = None) -> Model:
    """A fitted MLPRegressor, or a Pipeline of scalers that ends in one. `samples` are rows as `predict` takes them."""
    from sklearn.base import BaseEstimator, is_classifier
    from sklearn.neural_network import MLPRegressor

    *scalers, network = _steps(estimator) or [estimator]
    name = type(network).__name__
    if isinstance(network, BaseEstimator) and is_classifier(network):
        raise ChaosError(f"{name} is a classifier; only MLPRegressor can be imported")
    if not isinstance(network, MLPRegressor):
        raise ChaosError(f"{name} is not supported; import an MLPRegressor, or a Pipeline of scalers that ends in one")
    _require_fitted(network, "coefs_")
    inputs = len(network.coefs_[0])
    chain = empty_chain(inputs)
    for scaler in scalers:
        chain = _after_scaler(chain, scaler)
    activations = [network.activation] * (len(network.coefs_) - 1) + [network.out_activation_]
    for weights, bias, activation in zip(network.coefs_, network.intercepts_, activations, strict=True):
        if activation not in _ACTIVATIONS:
            raise ChaosError(f"the activation '{activation}' is not supported; these are: {', '.join(_ACTIVATIONS)}")
        chain = dense(chain, weights, bias)
        if activation != "identity":
            chain = activated(chain, activation)

    def predict(x: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            return estimator.predict(x.copy())  # a scaler with copy=False works in place

    given = samples_for(inputs, _in_fitted_order(samples, estimator))
    return mlp_model(chain, given, predict, f"scikit-learn {name}", DOUBLE_ROUNDING)


def _steps(estimator: Any) -> list[Any]:
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        return [inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in _steps(step)]
    return [estimator]


def _require_fitted(step: Any, attribute: str) -> None:
    if not hasattr(step, attribute):
        raise ChaosError(f"the {type(step).__name__} is not fitted; call fit before importing it")


def _in_fitted_order(samples: Any, estimator: Any) -> Any:
    if not (hasattr(samples, "columns") and hasattr(estimator, "feature_names_in_")):
        return samples
    names = list(estimator.feature_names_in_)
    if missing := [name for name in names if name not in samples.columns]:
        raise ChaosError(f"the samples have no column '{missing[0]}', which the estimator was fitted on")
    return samples[names]


def _after_scaler(chain: Chain, scaler: Any) -> Chain:
    name = type(scaler).__name__
    if name not in _SCALERS:
        raise ChaosError(f"the pipeline step {name} is not supported; these are: {', '.join(_SCALERS)}")
    _require_fitted(scaler, "n_features_in_")
    if scaler.n_features_in_ != len(chain.bias):
        raise ChaosError(f"the {name} has {scaler.n_features_in_} features, and the network {len(chain.bias)}")
    if getattr(scaler, "clip", False):
        raise ChaosError(f"{name} with clip=True is not affine, so it cannot be folded into a layer")
    if name == "MinMaxScaler":
        return scaled(chain, scaler.scale_, scaler.min_)
    if name == "StandardScaler" and scaler.with_mean:
        chain = scaled(chain, offset=-scaler.mean_)
    if name == "RobustScaler" and scaler.with_centering:
        chain = scaled(chain, offset=-scaler.center_)
    return chain if scaler.scale_ is None else scaled(chain, 1 / scaler.scale_.astype(float))
