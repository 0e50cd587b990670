"""From what users type (files, folders, globs) to the files that it means."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from detectors.images import IMAGE_SUFFIXES
from pipeline.errors import UsageError
from sinks.store import STORE_NAME

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in re.split(
        r"\s+",
        "mp4 m4v mov mkv webm avi flv f4v wmv asf ts mts m2ts mpg mpeg m2v vob 3gp 3g2 ogv mxf gif y4m "
        "h264 264 h265 265 hevc mjpeg mjpg dav",
    )
)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def find_files(text: str, out: Path | None = None) -> list[Path]:
    """The media that `text` names, in a stable order. Results, in `out` or elsewhere, are never input."""
    path = Path(text).expanduser()
    if path.is_dir():
        if out and path.resolve() == out.resolve():
            raise UsageError(f"{text} is both the input and --out. Give --out a folder of its own.")
        files = list(_media_under(path, out))
    elif path.exists() or not re.search(r"[*?\[]", text):
        return [path]  # One that is missing fails alone, when it is opened.
    else:
        matches = [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
        files = [
            file for match in matches for file in (_media_under(match, out) if match.is_dir() else [match])
        ]
        files = [
            file for file in dict.fromkeys(files) if _is_media(file) and not _holds_results(file.parent, out)
        ]
    if not files:
        raise UsageError(f"No videos or images were found in {text}. Check the path, or name the files.")
    return files


def _media_under(folder: Path, out: Path | None) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if _holds_results(Path(parent), out):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (file for name in sorted(names) if _is_media(file := Path(parent, name)))


def _is_media(path: Path) -> bool:
    return not path.name.startswith(".") and (path.suffix.lower() in VIDEO_SUFFIXES or is_image(path))


def _holds_results(folder: Path, out: Path | None) -> bool:
    return (folder / STORE_NAME).exists() or (
        out is not None and folder.resolve().is_relative_to(out.resolve())
    )
