"""`scenewatch export`: write a model as ONNX and OpenVINO, for use in other programs."""

import json
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from detectors.errors import DetectorError
from pipeline.cli.model_options import NewFolder

_SIDES = range(32, 4097)


class Format(StrEnum):
    onnx = "onnx"
    openvino = "openvino"
    compact = "compact"


def export(
    model: Annotated[str, typer.Argument(help="A model's name or path.")],
    formats: Annotated[
        list[Format] | None, typer.Option("--format", case_sensitive=False, show_default="onnx and openvino")
    ] = None,
    out: NewFolder = None,
    size: Annotated[
        str | None,
        typer.Option(
            metavar="WxH", help="A fixed input size, like 640x384.", show_default="any, if the model allows"
        ),
    ] = None,
) -> None:
    """Write a model as ONNX and OpenVINO, and check each file against torch; or as a compact checkpoint."""
    asked = _parse_size(size) if size else None
    if formats and Format.compact in formats:
        if asked or set(formats) != {Format.compact}:
            raise DetectorError("--format compact takes no --size and no other --format. Export those apart.")
        _export_compact(model, out)
        return

    from detectors.export import describe, input_size, verify, write_onnx, write_openvino
    from detectors.loading import load_network
    from detectors.output_folder import new_folder, unused_folder

    writers = {Format.onnx: (write_onnx, "model.onnx"), Format.openvino: (write_openvino, "model.xml")}
    out = out or unused_folder("export")
    agreements = {}
    with new_folder(out) as folder:
        network = load_network(model)
        fixed = input_size(network, asked)
        for chosen in dict.fromkeys(formats or writers):
            write, name = writers[chosen]
            write(network, fixed, folder / name)
            agreements[name] = verify(network, fixed, folder / name)
        (folder / "model.json").write_text(
            json.dumps(describe(network.info, fixed), indent=2) + "\n", encoding="utf-8"
        )

    for name, agreement in agreements.items():
        print(
            f"{out / name}: {agreement.share:.0%} of the best boxes match torch, "
            f"within {agreement.box_error:.1g} px and {agreement.score_error:.1g} in score"
        )
    shape = f"{fixed[0]}x{fixed[1]}" if fixed else "of any size"
    if not fixed and network.info.stride > 1:
        shape += f", in steps of {network.info.stride}"
    print(f"The input is {shape}. Classes and thresholds are in {out / 'model.json'}")


def _export_compact(model: str, out: Path | None) -> None:
    from detectors.output_folder import new_folder, unused_folder
    from detectors.paper.checkpoint import save_compact
    from detectors.weights import find_weights

    weights = find_weights(model)
    if weights.family != "paper":
        raise DetectorError("--format compact is for what `scenewatch train` wrote. Use onnx or openvino.")
    out, name = out or unused_folder("export"), "model.safetensors"
    with new_folder(out) as folder:
        save_compact(weights.path, folder / name)
    before, after = (path.stat().st_size / 1e6 for path in (weights.path, out / name))
    print(
        f"{out / name}: {after:.1f} MB, from {before:.1f}. `scenewatch eval` shows what the rounding costs."
    )


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,5})\s*(?:[xX\u00d7,*]\s*(\d{1,5})\s*)?", text)
    if match and int(match[1]) in _SIDES and int(match[2] or match[1]) in _SIDES:
        return int(match[1]), int(match[2] or match[1])
    raise DetectorError(
        f"--size {text!r} is not a size from {_SIDES[0]} to {_SIDES[-1]}. Write 640 or 640x384."
    )
