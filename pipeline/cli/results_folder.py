"""What the commands that read a results folder share."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from typer import Argument

from pipeline.errors import UsageError, nearest_name
from sinks.errors import OutputError
from sinks.store import STORE_NAME, Store


def _folder(path: Path) -> Path:
    return path.parent if path.name == STORE_NAME and path.is_file() else path


FolderArgument = Annotated[Path, Argument(metavar="DIR", callback=_folder, help="The --out folder of a run.")]


def open_store(folder: Path) -> Store:
    try:
        return Store(folder)
    except OutputError as error:
        raise UsageError(str(error)) from error


def listed_names(given: list[str] | None, known: Collection[str]) -> list[str]:
    """Commas separate names, except in one that is known."""
    texts = [text.encode(errors="replace").decode() for text in given or ()]
    return sorted(
        {name for text in texts for name in ([text] if text in known else map(str.strip, text.split(",")))}
    )


def known_sources(store: Store, given: list[str] | None) -> list[str]:
    known = {name for (name,) in store.rows("SELECT name FROM sources")}
    for name in (names := listed_names(given, known)):
        if name not in known:
            some = sorted(known, key=lambda other: (name.lower() not in other.lower(), other))[:5]
            more = ", and others in summary.json" * (len(known) > len(some))
            hint = nearest_name(name, known) or f" It has {', '.join(some) or 'none'}{more}."
            raise UsageError(f"{store.path.parent} has no source {name!r}.{hint}")
    return names
