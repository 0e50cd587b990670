"""Output folders that replace nothing, and appear whole or not at all."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from detectors.errors import DetectorError


def unused_folder(name: str) -> Path:
    """`runs/NAME`, or `runs/NAME-2` and so on if that is taken."""
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for path in (Path("runs", name) for name in names) if not os.path.lexists(path))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A scratch folder whose content moves to `path` if the block ends well. `path` must be new or empty."""
    try:
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            raise DetectorError(f"{path} already exists, and would be overwritten. Give --out a new folder.")
        # An existing folder may be a mount point or someone's working directory, so it is filled in place.
        in_place = path.is_dir()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=path if in_place else path.parent, prefix=".partial-"
        ) as scratch:
            partial = Path(scratch, "output")
            partial.mkdir()
            yield partial
            if in_place:
                for child in partial.iterdir():
                    child.rename(path / child.name)
            else:
                partial.rename(path)
    except OSError as error:
        raise DetectorError(
            f"Cannot write {path}: {error.strerror or error}. Give --out a writable folder with free space."
        ) from error
