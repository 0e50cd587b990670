"""Options that the commands for models share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[Path, typer.Option(help="A YOLO, COCO or Pascal VOC data set: its folder or its file.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out pictures that fail the check.")]
Runtime = Annotated[str, typer.Option(help="auto, openvino or torch.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
InputSize = Annotated[
    int | None,
    typer.Option(min=32, max=8192, help="The input's long side, in pixels. More finds smaller objects."),
]
ClassPairs = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="MODEL=NAME", help="Rename or merge the model's classes: car,truck=vehicle."
    ),
]
NewFolder = Annotated[
    Path | None, typer.Option(help="A new folder for the results.", show_default="one under runs/")
]
