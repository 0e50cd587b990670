"""`scenewatch models`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def models(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list instead of a table.")] = False,
    runs: Annotated[Path, typer.Option(help="The folder to search for trained weights.")] = Path("runs"),
) -> None:
    """List the architectures that `train` knows, with their cost and any weights trained for them."""
    from rich import box
    from rich.console import Console
    from rich.markup import escape
    from rich.table import Column, Table

    from detectors.paper.catalogue import ARCHITECTURES, shipped_weights, trained_weights
    from detectors.paper.cost import published_costs

    trained = trained_weights(runs)
    listed = [(ARCHITECTURES[name], cost) for name, cost in published_costs().items()]
    if as_json:
        rows = [
            {
                "name": entry.name,
                "use": entry.use,
                "baseline": None if entry.baseline == entry.name else entry.baseline,
                "size": entry.size,
                "classes": entry.class_count,
                "parameters": cost.parameters,
                "gflops": round(cost.gflops, 2),
                "shipped": shipped_weights(entry.name) is not None,
                "weights": [str(path) for path in trained.get(entry.name, [])],
                "switches": entry.switches.model_dump(),
            }
            for entry, cost in listed
        ]
        typer.echo(json.dumps(rows, indent=2))
        return

    numbers = [Column(title, justify="right", no_wrap=True) for title in ("Size", "Parameters", "GFLOPs")]
    weights = Column("Weights", overflow="fold")
    table = Table(
        Column("Name", no_wrap=True),
        "Use",
        *numbers,
        weights,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for entry, cost in listed:
        places = ["shipped"] * bool(shipped_weights(entry.name)) + trained.get(entry.name, [])
        found = escape("\n".join(map(str, places or ["none"])))
        table.add_row(
            entry.name, entry.use, str(entry.size), f"{cost.parameters:,}", f"{cost.gflops:.2f}", found
        )
    Console().print(table)
    typer.echo(
        "\nShipped weights need no training: `scenewatch run clip.mp4 --model site`.\n"
        "Train one with `scenewatch train NAME --data PATH --out runs/NAME`.\n"
        "--model also takes pretrained models: an Ultralytics name (yolo11n) or a hub id."
    )
