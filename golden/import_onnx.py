"""Import a dense network from ONNX.

The graph is run once on zeros. That gives every constant and every shape, however the exporter computes them.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import ChaosError
from .import_common import (
    DOUBLE_ROUNDING,
    Chain,
    activated,
    dense,
    empty_chain,
    first_line,
    mlp_model,
    samples_for,
    scaled,
)
from .model_file import Model

_DENSE = ("Gemm", "MatMul")
_ELEMENTWISE = ("Add", "Sub", "Mul", "Div")
_SCALER = "ai.onnx.ml.Scaler"
_ACTIVATIONS = {"Relu": "relu", "Tanh": "tanh", "Sigmoid": "logistic"}
_NO_OPS = ("Identity", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Cast", "Dropout")
_ON_DATA = (*_DENSE, *_ELEMENTWISE, _SCALER, *_ACTIVATIONS, *_NO_OPS)
_ON_CONSTANTS = (*_ON_DATA, "Constant", "Shape", "Gather", "Slice", "Concat", "Transpose")
_FLOATS = {"FLOAT": np.float32, "DOUBLE": np.float64}
_MOST_INPUT_VALUES = 2**24
Tensors = dict[str, np.ndarray]


def from_onnx(path: str | Path, samples: ArrayLike | None = None) -> Model:
    """One chain of dense layers. `samples` has a row of inputs for each inference."""
    model = _load(path)
    from onnx.reference import ReferenceEvaluator

    graph = model.graph
    name, zeros = _input(graph)
    steps = _chain_of(graph, name)
    names = sorted({tensor for node, _ in steps for tensor in (*node.input, node.output[0]) if tensor})
    try:
        evaluator = ReferenceEvaluator(model)
        with np.errstate(all="ignore"):
            tensors = dict(zip(names, map(np.asarray, evaluator.run(names, {name: zeros})), strict=True))
    except Exception as error:  # each operator raises whatever numpy does
        raise ChaosError(f"{path} does not run on an input of shape {zeros.shape}: {first_line(error)}") from error

    first = next(((node, at) for node, at in steps if node.op_type in _DENSE), None)
    if first is None:
        raise ChaosError(f"{path} has no dense layer (Gemm or MatMul)")
    inputs = len(_weights(*first, tensors))
    batch = zeros.size // inputs
    chain = empty_chain(inputs)
    with np.errstate(all="ignore"):  # weights that are not finite are refused afterwards
        for node, at in steps:
            chain = _after(chain, node, at, tensors, batch)

    def predict(x: np.ndarray) -> np.ndarray:
        # An exporter can fix the size of the batch, so the last one is filled up.
        batches = np.resize(x, (-(-len(x) // batch), *zeros.shape)).astype(zeros.dtype)
        with np.errstate(all="ignore"):
            outputs = [evaluator.run(None, {name: rows})[0] for rows in batches]
        return np.reshape(outputs, (len(batches) * batch, -1))[: len(x)]

    single = zeros.dtype == np.float32 or any(tensors[node.output[0]].dtype == np.float32 for node, _ in steps)
    rounding = float(np.finfo(np.float32).eps) if single else DOUBLE_ROUNDING
    return mlp_model(chain, samples_for(inputs, samples), predict, f"ONNX {Path(path).name}", rounding)


def _load(path: str | Path) -> Any:
    try:
        import onnx
    except ImportError as error:
        raise ChaosError("importing ONNX needs the onnx package: pip install onnx") from error
    try:
        model = onnx.load(str(path), format="protobuf")
        onnx.checker.check_model(model)
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:  # protobuf's and onnx's errors share no base
        raise ChaosError(f"{path} is damaged or is not an ONNX model: {first_line(error)}") from error
    return model


def _type_name(code: int) -> str:
    from onnx import TensorProto

    return TensorProto.DataType.Name(code) if code in TensorProto.DataType.values() else str(code)


def _input(graph: Any) -> tuple[str, np.ndarray]:
    """The input's name, and zeros of its shape with a batch of one where that is free."""
    stored = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in stored]
    if len(inputs) != 1:
        raise ChaosError(f"the graph has {len(inputs)} inputs {[value.name for value in inputs]}; an MLP has one")
    name, tensor = inputs[0].name, inputs[0].type.tensor_type
    if (kind := _type_name(tensor.elem_type)) not in _FLOATS:
        raise ChaosError(f"the input '{name}' is {kind}; export the network in FLOAT or DOUBLE")
    shape = [max(dim.dim_value, 1) for dim in tensor.shape.dim]
    if np.prod(shape, dtype=float) > _MOST_INPUT_VALUES:
        raise ChaosError(f"the input '{name}' of shape {shape} is too large; export with a smaller batch")
    return name, np.zeros(shape, _FLOATS[kind])


def _operator(node: Any) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def _label(node: Any) -> str:
    return f"{_operator(node)} (node {node.name or next(iter(node.output), '')!r})"


def _attributes(node: Any) -> dict[str, Any]:
    from onnx.helper import get_attribute_value

    return {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}


def _chain_of(graph: Any, current: str) -> list[tuple[Any, int]]:
    """The nodes that the data passes through, each with the place of the data among its inputs."""
    varying, steps, branch = {current}, [], None
    for node in graph.node:
        places = [] if node.op_type == "Shape" else [n for n, name in enumerate(node.input) if name in varying]
        if _operator(node) not in (_ON_DATA if places else _ON_CONSTANTS):
            raise ChaosError(
                f"the layer {_label(node)} is not supported; only dense layers with Relu, Tanh or Sigmoid are"
            )
        if node.op_type == "Cast" and places and (kind := _type_name(_attributes(node)["to"])) not in _FLOATS:
            raise ChaosError(f"the layer {_label(node)} is not supported: it converts to {kind}")
        if places:
            if [node.input[n] for n in places] != [current]:
                branch = branch or node
            varying.update(filter(None, node.output))
            steps.append((node, places[0]))
            current = node.output[0]
    # Reported last, since an unsupported layer explains more than the branch that an exporter writes for it.
    if branch:
        raise ChaosError(f"the graph branches at {_label(branch)}; an MLP is one chain of layers")
    if (outputs := [value.name for value in graph.output]) != [current]:
        raise ChaosError(f"the graph's outputs are {outputs}; an MLP has one, at the end of its chain of layers")
    return steps


def _weights(node: Any, at: int, tensors: Tensors) -> np.ndarray:
    """[inputs, outputs], whichever side of the product the data is on."""
    if at > 1:
        raise ChaosError(f"the layer {_label(node)} is not supported: it takes the data as its bias")
    weights, attributes = tensors[node.input[1 - at]].astype(float), _attributes(node)
    if weights.ndim not in (1, 2) or not weights.size:
        raise ChaosError(f"the layer {_label(node)} is not supported: its weights have the shape {weights.shape}")
    if weights.ndim == 1:
        return weights[:, None]
    transposed = bool(attributes.get("transA" if at else "transB")) != bool(at)
    return attributes.get("alpha", 1.0) * (weights.T if transposed else weights)


def _after(chain: Chain, node: Any, at: int, tensors: Tensors, batch: int) -> Chain:
    operator, attributes, result = _operator(node), _attributes(node), tensors[node.output[0]]
    operands = [tensors.get(name) for name in node.input]

    def refused(reason: str) -> ChaosError:
        return ChaosError(f"the layer {_label(node)} is not supported: {reason}")

    def row(constant: Any) -> np.ndarray:
        rows = np.broadcast_to(np.asarray(constant, float), result.shape).reshape(batch, -1)
        if not np.array_equal(rows, np.broadcast_to(rows[0], rows.shape), equal_nan=True):
            raise refused("its constant differs between the rows of a batch")
        return rows[0]

    if operator in _DENSE:
        weights = _weights(node, at, tensors)
        if len(weights) != len(chain.bias):
            raise refused(f"it takes {len(weights)} values from a layer of {len(chain.bias)}, after a reshape")
        in_columns = bool(attributes.get("transB" if at else "transA")) != bool(at)
        if batch > 1 and (at or in_columns):
            raise refused("its batch is in columns; export with a batch of one or a free one")
        has_bias = len(operands) > 2 and operands[2] is not None
        return dense(chain, weights, attributes.get("beta", 1.0) * row(operands[2]) if has_bias else 0.0)
    if result.size != batch * len(chain.bias):
        raise refused(f"it broadcasts the data to the shape {result.shape}")
    if operator in _ACTIVATIONS:
        return activated(chain, _ACTIVATIONS[operator])
    if operator == _SCALER:
        return scaled(scaled(chain, offset=-row(attributes.get("offset", 0.0))), row(attributes.get("scale", 1.0)))
    if operator in _NO_OPS:
        if operator == "Dropout" and len(operands) > 2 and operands[2]:
            raise refused("it is in training mode; export the network in evaluation mode")
        return chain
    constant = row(operands[1 - at])
    if operator == "Add":
        return scaled(chain, offset=constant)
    if operator == "Sub":
        return scaled(chain, -1.0, constant) if at else scaled(chain, offset=-constant)
    if operator == "Div" and at:
        raise refused("it divides by the data")
    return scaled(chain, constant if operator == "Mul" else 1 / constant)
