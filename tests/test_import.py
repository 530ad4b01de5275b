"""Imports against their source libraries, their refusals, and imported networks through the RTL."""

import runpy
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import typer
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info
from onnx.numpy_helper import from_array
from reservoirpy import ESN
from reservoirpy.mat_gen import uniform
from reservoirpy.nodes import NVAR, RLS, Input, Reservoir, Ridge
from sklearn import preprocessing as pre
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

from chaosrtl.cli.importing import import_model
from chaosrtl.golden import ChaosError, Esn, Mlp, from_onnx, from_reservoirpy, from_sklearn, load_model
from chaosrtl.tb import regress

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RNG = np.random.default_rng(1)
X, FRESH = RNG.uniform(-2, 9, (2, 60, 3))
Y = np.c_[np.sin(X[:, 0]), X[:, 1] - X[:, 2]]
U = np.sin(np.arange(201) / 5)[:, None] + 0.3
W, B, SQUARE = RNG.normal(size=(3, 4)), RNG.normal(size=4), RNG.normal(size=(4, 4))


def regressor(activation="tanh"):
    return MLPRegressor(hidden_layer_sizes=(5, 4), activation=activation, max_iter=5, random_state=0)


def reservoir(**options):
    return Reservoir(8, **{"lr": 0.4, "sr": 0.8, "rc_connectivity": 0.5, "input_connectivity": 1, "seed": 0} | options)


def fitted(model, inputs=1, outputs=1):
    return model.fit(np.tile(U[:-1], inputs), np.tile(U[1:], outputs))


def graph(folder, nodes, shape=(None, 3), **constants):
    """Nodes are (operator, inputs, attributes). The input is x, and node n writes tn."""
    made = [make_node(op, names.split(), [f"t{n}"], **more) for n, (op, names, more) in enumerate(nodes)]
    x, y = (make_tensor_value_info(name, onnx.TensorProto.DOUBLE, shape) for name in ("x", made[-1].output[0]))
    stored = [from_array(np.asarray(value), name) for name, value in ({"w": W, "b": B} | constants).items()]
    onnx.save(
        make_model(make_graph(made, "g", [x], [y], stored), opset_imports=[make_opsetid("", 17)]), folder / "n.onnx"
    )
    return folder / "n.onnx"


def run(model, x=FRESH):
    return Mlp.from_arrays(model.arrays)(x)


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
@pytest.mark.parametrize(
    "scalers",
    [
        [],
        [pre.StandardScaler(copy=False), "passthrough", pre.MinMaxScaler()],
        [pre.RobustScaler(), pre.MaxAbsScaler(), pre.StandardScaler(with_mean=False)],
    ],
)
def test_sklearn(activation, scalers):
    estimator = make_pipeline(*scalers, regressor(activation)) if scalers else regressor(activation)
    model = from_sklearn(estimator.fit(X.copy(), Y), X)
    assert run(model) == pytest.approx(estimator.predict(FRESH.copy()), abs=1e-12)
    assert np.array_equal(model.arrays["samples"], X)
    assert model.info["max_difference"] < 1e-12
    assert model.config.format == "Q5.16"


def test_a_source_that_predicts_something_else_is_refused():
    estimator = regressor().fit(X, Y)
    predict = estimator.predict
    estimator.predict = lambda x: predict(x) + 1e-7
    with pytest.raises(ChaosError, match="beyond float rounding"):
        from_sklearn(estimator)


@pytest.mark.parametrize(
    ("make", "samples", "message"),
    [
        (regressor, None, "MLPRegressor is not fitted"),
        (MLPClassifier, None, "MLPClassifier is a classifier"),
        (lambda: "model.pkl", None, "str is not supported"),
        (lambda: make_pipeline(pre.Normalizer(), regressor()).fit(X, Y), None, "step Normalizer"),
        (lambda: make_pipeline(pre.MinMaxScaler(clip=True), regressor()).fit(X, Y), None, "clip=True"),
        (lambda: regressor().fit(X, Y), Y, r"shape \(rows, 3\)"),
        (lambda: regressor().fit(X, Y), X * np.nan, "finite"),
        (lambda: regressor().fit(X, Y), [["a", "b", "c"]], "real numbers"),
    ],
)
def test_sklearn_refusals(make, samples, message):
    with pytest.raises(ChaosError, match=message):
        from_sklearn(make(), samples)


def linked(input_first):
    source, neurons, readout = Input(), reservoir(bias=0.2), Ridge(1e-3)
    paths = source >> readout, source >> neurons >> readout
    return paths[0] & paths[1] if input_first else paths[1] & paths[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: reservoir() >> Ridge(1e-3, fit_bias=False),
        lambda: reservoir(bias=uniform) >> Ridge(1e-3),
        lambda: reservoir() >> RLS(),
        lambda: ESN(reservoir(), Ridge(1e-3), input_to_readout=True),
        lambda: linked(True),
        lambda: linked(False),
    ],
)
def test_reservoirpy(make):
    source = fitted(make())
    before = [node.state["out"].copy() for node in source.nodes]
    model = from_reservoirpy(source)
    assert all(np.array_equal(node.state["out"], state) for node, state in zip(source.nodes, before, strict=True))
    assert "uniform in [-1, 1]" in model.info["samples"]
    source.reset()
    assert Esn.from_arrays(model.arrays)(U[:, 0]) == pytest.approx(source.run(U)[:, 0], abs=1e-10)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: reservoir() >> Ridge(), "Reservoir is not fitted"),
        (reservoir, "one readout"),
        (lambda: fitted(reservoir() >> Ridge(1e-3), inputs=2), "2 inputs"),
        (lambda: fitted(reservoir() >> Ridge(1e-3), outputs=2), "2 outputs"),
        (lambda: fitted(reservoir(activation="relu") >> Ridge(1e-3)), "'relu'"),
        (lambda: fitted(reservoir(lr=np.linspace(0.1, 1, 8)) >> Ridge(1e-3)), "per-neuron leak"),
        (lambda: ESN(reservoir(), Ridge(1e-3), feedback=True), "feedback"),
        (lambda: reservoir() >> reservoir() >> Ridge(), "not 2 and 1"),
        (lambda: NVAR(2, 2) >> Ridge(), "node NVAR"),
    ],
)
def test_reservoirpy_refusals(make, message):
    with pytest.raises(ChaosError, match=message):
        from_reservoirpy(make())


@pytest.mark.parametrize(
    ("nodes", "shape", "expected"),
    [
        ([("Gemm", "x wt b", {"transB": 1, "alpha": 0.5, "beta": 2.0})], (7, 3), 0.5 * FRESH @ W + 2 * B),
        ([("Gemm", "x w", {"transA": 1}), ("Relu", "t0", {})], (3, None), np.maximum(FRESH @ W, 0)),
        ([("Gemm", "w x", {"transA": 1, "transB": 1})], (1, 3), FRESH @ W),
        ([("MatMul", "x w", {}), ("Add", "b t0", {}), ("Sigmoid", "t1", {})], (3,), 1 / (1 + np.exp(-FRESH @ W - B))),
        (
            [("Flatten", "x", {}), ("MatMul", "t0 w", {}), ("Sub", "b t1", {}), ("Div", "t2 b", {})],
            (None, 1, 3),
            (B - FRESH @ W) / B,
        ),
        (
            [("Transpose", "wt", {}), ("MatMul", "x t0", {}), ("Dropout", "t1", {}), ("Tanh", "t2", {})],
            (None, 3),
            np.tanh(FRESH @ W),
        ),
    ],
)
def test_onnx(tmp_path, nodes, shape, expected):
    assert run(from_onnx(graph(tmp_path, nodes, shape, wt=W.T), X)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([("Softmax", "t0", {"name": "head"})], r"Softmax \(node 'head'\)"),
        ([("MatMul", "t0 s", {}), ("Add", "t0 t1", {})], "branches at Add"),
        ([("Cast", "t0", {"to": onnx.TensorProto.INT32})], "converts to INT32"),
        ([("Dropout", "t0 half yes", {})], "training mode"),
        ([("Div", "b t0", {})], "divides by the data"),
        ([("Reshape", "t0 column", {}), ("MatMul", "t1 one", {})], "after a reshape"),
        ([("MatMul", "t0 w", {})], "does not run"),
        ([("Mul", "t0 nan", {})], "NaN or infinite"),
    ],
)
def test_onnx_refusals(tmp_path, nodes, message):
    constants = {"s": SQUARE, "half": 0.5, "yes": True, "column": [-1, 1], "one": [[1.0]], "nan": np.nan}
    with pytest.raises(ChaosError, match=message):
        from_onnx(graph(tmp_path, [("Gemm", "x w b", {}), *nodes], **constants))


@pytest.mark.parametrize("kept", [0, 1, 100])
def test_damaged_onnx(tmp_path, kept):
    path = graph(tmp_path, [("Gemm", "x w b", {})])
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ChaosError, match="is damaged"):
        from_onnx(path)


def test_without_onnx_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ChaosError, match=r"pip install onnx"):
        from_onnx("n.onnx")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("axes", [None, {"x": {0: "batch"}}])
def test_onnx_as_torch_writes_it(tmp_path, axes):
    torch = pytest.importorskip("torch")
    nn = torch.nn

    class View(nn.Module):
        def forward(self, x):
            return x.view(x.size(0), -1)

    torch.manual_seed(0)
    hidden = nn.Linear(3, 6), nn.ReLU(), nn.Dropout(), nn.Linear(6, 5, bias=False), nn.Sigmoid(), nn.Flatten()
    net, x = nn.Sequential(View(), *hidden, nn.Linear(5, 2), nn.Tanh()).eval(), torch.tensor(FRESH).float()
    torch.onnx.export(net, (x[:7],), tmp_path / "n.onnx", input_names=["x"], dynamic_axes=axes, dynamo=False)
    assert run(from_onnx(tmp_path / "n.onnx", X)) == pytest.approx(net(x).detach().numpy(), abs=1e-6)


@pytest.mark.parametrize("activation", ["relu", "logistic"])
def test_onnx_as_skl2onnx_writes_it(tmp_path, activation):
    skl2onnx = pytest.importorskip("skl2onnx")
    pipeline = make_pipeline(pre.StandardScaler(), pre.MinMaxScaler(), regressor(activation)).fit(X, Y)
    onnx.save(skl2onnx.to_onnx(pipeline, X[:1].astype(np.float32)), tmp_path / "n.onnx")
    assert run(from_onnx(tmp_path / "n.onnx", X)) == pytest.approx(pipeline.predict(FRESH), abs=1e-5)


def test_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(import_model)

    def call(*arguments, file="n.onnx"):
        return CliRunner().invoke(app, [file, "-o", "m.npz", *arguments], catch_exceptions=False).output

    graph(tmp_path, [("Gemm", "x w b", {})])
    assert "uniform" in call()
    np.save("x.npy", X)
    np.savetxt("x.csv", X, delimiter=",", header="a,b,c", comments="")
    for name in ("x.npy", "x.csv"):
        assert '"max_difference"' in call("--samples", name, "--json")
        assert np.array_equal(load_model("m.npz").arrays["samples"], X)
    for name, text in (("x.npy", ""), ("x.csv", ""), ("x.csv", "1,2,3\n4,five,6\n")):
        Path(name).write_text(text)
        with pytest.raises(ChaosError, match=name):
            call("--samples", name)
    with pytest.raises(ChaosError, match="never loads"):
        call(file="model.pkl")


def check_rtl(path, unit, out):
    (record,) = regress(path, unit=unit, sim="icarus", vectors=50, only=["data", "random"], out=out)
    assert record.status == "passed", record
    assert record.max_error < 2e-3


@pytest.mark.parametrize("unit", ["esn", "esn_small", "esn_fast"])
def test_a_reservoir_with_biases_through_the_rtl(tmp_path, unit):
    neurons, readout = reservoir(bias=uniform), Ridge(1e-2)
    fitted(neurons >> readout)
    model = from_reservoirpy(neurons, readout, U[:60])
    assert model.arrays["bias"].all()
    model.save(tmp_path / "m.npz")
    check_rtl(tmp_path / "m.npz", unit, tmp_path)


def test_the_example_through_the_rtl(tmp_path, monkeypatch):
    script = Path(__file__).resolve().parent.parent / "examples" / "imported_model" / "make_model.py"
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    check_rtl(tmp_path / "model.npz", "mlp", tmp_path)
