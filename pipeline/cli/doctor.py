"""`scenewatch doctor`."""

from typing import Annotated

import typer


def doctor(
    model: Annotated[
        str | None, typer.Option(help="Also fetch, convert and try this model, so that runs need no network.")
    ] = None,
) -> None:
    """Show versions, the runtime that will be used, and what is missing."""
    from pipeline.checkup import findings

    healthy = True
    for finding in findings(model):
        typer.secho("ok    " if finding.ok else "FAULT ", fg="green" if finding.ok else "red", nl=False)
        typer.echo(f"{finding.subject:14} {finding.text}")
        healthy &= finding.ok
    raise typer.Exit(0 if healthy else 1)
