"""Model files come back whole, or are refused in one line."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest

from chaosrtl.golden.config import Config
from chaosrtl.golden.errors import ChaosError
from chaosrtl.golden.model_file import Model, load_model

CONFIG = Config(format="1.1.30", formats={"h1": "Q3.30"}, rounding="floor", parameters={"n": 2, "x": 0.5})
MODEL = Model("mlp", {"W1": np.arange(6).reshape(2, 3) / 7, "name": np.array("Rössler")}, CONFIG, {"r2": None})


def contents(model):
    arrays = {name: (model.arrays[name].dtype, model.arrays[name].tolist()) for name in MODEL.arrays}
    return model.unit, model.config, model.info, arrays


def saved(model, folder):
    model.save(folder / "model")
    return (folder / "model").read_bytes()


def written(save, *args, **arrays):
    save(file := io.BytesIO(), *args, **arrays)
    return file.getvalue()


def header(**fields):
    return np.array(json.dumps({"format_version": 1} | fields))


def text_archive(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("header", "not an array")


def test_round_trip(tmp_path):
    MODEL.save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert contents(load_model(tmp_path / "model")) == contents(MODEL)


def test_every_truncation_is_refused(tmp_path):
    data = saved(MODEL, tmp_path)
    for length in range(len(data)):
        with pytest.raises(ChaosError, match="cut is damaged"):
            load_model(io.BytesIO(data[:length]), "cut")


@pytest.mark.parametrize("values", [6, 6000])
def test_a_flipped_bit_is_refused_or_harmless(tmp_path, values):
    """Some bits, such as those of a timestamp, mean nothing. A long array is read before its checksum is."""
    model = Model("mlp", MODEL.arrays | {"W1": np.resize(np.arange(5.0), values)}, CONFIG)
    data, expected, refused = saved(model, tmp_path), contents(model), 0
    for bit in range(8 * len(data)):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        try:
            assert contents(load_model(io.BytesIO(damaged))) == expected
        except ChaosError:
            refused += 1
    assert refused > 4 * len(data)


FOREIGN = {
    "empty": b"",
    "csv": b"date,close\n2020-01-01,3\n",
    "pickle": pickle.dumps({"W1": 1}),
    "npy": written(np.save, np.ones(3)),
    "no header": written(np.savez, W1=np.ones(3)),
    "other header": written(np.savez, header=np.ones(3)),
    "zip": written(text_archive),
    "objects": written(np.savez, header=header(), W1=np.array([{}], object)),
    "nan": written(np.savez, header=header(), W1=np.array([np.nan])),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_foreign_files_are_refused(tmp_path, kind):
    (tmp_path / "other.npz").write_bytes(FOREIGN[kind])
    with pytest.raises(ChaosError, match=r"other\.npz is damaged"):
        load_model(tmp_path / "other.npz")


@pytest.mark.parametrize("config", [{}, {"added_later": 1}])
def test_a_newer_file_asks_for_an_upgrade(config):
    with pytest.raises(ChaosError, match="version 2; upgrade"):
        load_model(io.BytesIO(written(np.savez, header=header(format_version=2, config=config))))


def test_a_missing_array_is_named(tmp_path):
    with pytest.raises(ChaosError, match="no array 'w_in'"):
        load_model(io.BytesIO(saved(MODEL, tmp_path))).arrays["w_in"]
