from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..golden.errors import ChaosError
from . import options as o
from .output import show
from .train import Output, check_output

_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")


def import_model(
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="A dense network with ReLU, tanh or sigmoid.")],
    output: Output,
    samples: Annotated[
        Path | None,
        Option(metavar="FILE", help="Typical inputs, a row each, as .npy or CSV. Default: seeded uniform in [-1, 1]."),
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Import a trained network from ONNX, checked against ONNX's own predictions."""
    from ..golden.formats import Format
    from ..golden.import_common import read_samples
    from ..golden.import_onnx import from_onnx
    from ..reports.tables import pairs_table

    if file.suffix.lower() in _PICKLES:
        raise ChaosError(
            f"{file} is a pickle, which chaosrtl never loads; export it to ONNX, "
            "or call from_sklearn or from_reservoirpy in chaosrtl.golden"
        )
    for source in filter(None, (file, samples)):
        check_output(source, output)
    model = from_onnx(file, read_samples(samples) if samples else None)
    model.save(output)
    info, described = model.info, Format.parse(str(model.config.format)).describe()
    facts = {
        "layers": "-".join(map(str, info["sizes"])),
        "activations": ", ".join(info["activations"]),
        "samples": f"{info['sample_rows']:,} rows, {samples or info['samples']}",
        "largest difference from ONNX": info["max_difference"],
        "format": described,
        "file": output,
    }
    show({"model": str(output), "format": described, **info}, as_json, pairs_table("Imported model", facts))
