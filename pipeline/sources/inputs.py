"""From what users type (files, folders, globs) to the files that it means."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from detectors.images import IMAGE_SUFFIXES
from pipeline.errors import UsageError
from pipeline.sources.object_store import StoredObject, list_objects
from pipeline.sources.skipped import Skipped
from sinks.store import STORE_NAME

File = Path | StoredObject

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in re.split(
        r"\s+",
        "mp4 m4v mov mkv webm avi flv f4v wmv asf ts mts m2ts mpg mpeg m2v vob 3gp 3g2 ogv mxf gif y4m "
        "h264 264 h265 265 hevc mjpeg mjpg dav",
    )
)
_SYSTEM_FOLDERS = {
    "@eadir", "@recycle", "#recycle", "#snapshot", "$recycle.bin", "__macosx", "lost+found",
    "system volume information",
}  # fmt: skip
_WILDCARD = re.compile(r"[*?\[]")


def is_image(path: PurePath | StoredObject) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def find_files(
    text: str, out: Path | None = None, skipped: Skipped | None = None, required: bool = True
) -> list[Path]:
    """The media that `text` names, in a stable order. Results, in `out` or elsewhere, are never input."""
    path, search = Path(text).expanduser(), _Search(out, skipped or Skipped())
    if os.path.isdir(path):  # noqa: PTH112 (Unlike Path's, these do not raise where permission is lacking.)
        if out and path.resolve() == out.resolve():
            raise UsageError(f"{text} is both the input and --out. Give --out a folder of its own.")
        files = list(search.under(path))
    elif os.path.exists(path) or not _WILDCARD.search(text):  # noqa: PTH110
        return [path]  # One that is missing fails alone, when it is opened.
    else:
        files = list(dict.fromkeys(search.matching(path)))
    if required and not files:
        raise _nothing_in(text)
    return files


def find_objects(
    url: str, options: Mapping[str, Any], skipped: Skipped, required: bool = True
) -> list[StoredObject]:
    """As `find_files`, in object storage."""
    objects = list_objects(url, options)
    if [found.url for found in objects] == [url]:
        return objects
    root = _WILDCARD.split(url)[0].rpartition("/")[0] if _WILDCARD.search(url) else url.rstrip("/")
    folders: defaultdict[str, dict[str, StoredObject]] = defaultdict(dict)
    for found in objects:
        folders[found.url.rpartition("/")[0]][found.name] = found
    results = tuple(f"{folder}/" for folder, names in folders.items() if STORE_NAME in names)
    chosen = []
    for folder, names in sorted(folders.items()):
        if f"{folder}/".startswith(results):
            skipped.add("results", folder)
        elif any(map(_is_hidden, folder.removeprefix(root).split("/"))):
            skipped.add("hidden", folder)
        else:
            chosen += [names[name] for name in _media_names(names, folder + "/", skipped)]
    if required and not chosen:
        raise _nothing_in(url)
    return chosen


def _nothing_in(text: str) -> UsageError:
    return UsageError(f"No videos or images were found in {text}. Check the path, or name the files.")


class _Search:
    def __init__(self, out: Path | None, skipped: Skipped) -> None:
        self._out = out and out.resolve()
        self._skipped = skipped
        self._visited: set[Path] = set()

    def under(self, folder: Path) -> Iterator[Path]:
        real = folder.resolve()
        if real in self._visited:  # Links may form loops.
            return
        self._visited.add(real)
        if self._is_results(folder):
            return
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            yield folder  # It fails as a source, so that missing footage cannot go unnoticed.
            return
        folders = {entry.name: None for entry in entries if _is_folder(entry)}
        yield from self._media(folder, [entry.name for entry in entries if entry.name not in folders])
        for name in folders:
            if _is_hidden(name):
                self._skipped.add("hidden", folder / name)
            else:
                yield from self.under(folder / name)

    def matching(self, pattern: Path) -> Iterator[Path]:
        fixed = next(index for index, part in enumerate(pattern.parts) if _WILDCARD.search(part))
        names: defaultdict[Path, list[str]] = defaultdict(list)
        for match in sorted(map(Path, glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
            if any(part.casefold() in _SYSTEM_FOLDERS for part in match.parts[fixed:]):
                self._skipped.add("hidden", match)
            elif match.is_dir():
                yield from self.under(match)
            else:
                names[match.parent].append(match.name)
        for folder, matched in names.items():
            if folder.resolve() not in self._visited and not self._is_results(folder):
                yield from self._media(folder, matched)

    def _media(self, folder: Path, names: Collection[str]) -> Iterator[Path]:
        return (folder / name for name in _media_names(names, f"{folder}{os.sep}", self._skipped))

    def _is_results(self, folder: Path) -> bool:
        if self._out and folder.resolve().is_relative_to(self._out):
            return True
        for parent in (folder, folder.parent.parent):  # Evidence lies in media/NAME.
            if (parent is folder or folder.parent.name == "media") and os.path.exists(parent / STORE_NAME):  # noqa: PTH110
                self._skipped.add("results", folder)
                return True
        return False


def _media_names(names: Collection[str], prefix: str, skipped: Skipped) -> Iterator[str]:
    """Of the names of one folder's files."""
    parts = {name: os.path.splitext(name.casefold()) for name in sorted(names)}  # noqa: PTH122
    # A thumbnail is called clip.jpg or clip.mp4.jpg.
    videos = {
        name for stem, suffix in parts.values() if suffix in VIDEO_SUFFIXES for name in (stem, stem + suffix)
    }
    for name, (stem, suffix) in parts.items():
        if _is_hidden(name):
            skipped.add("hidden", prefix + name)
        elif suffix in VIDEO_SUFFIXES:
            yield name
        elif suffix not in IMAGE_SUFFIXES:
            skipped.add("not video or an image", prefix + name)
        elif stem in videos:
            skipped.add("a video's thumbnail", prefix + name)
        else:
            yield name


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _SYSTEM_FOLDERS


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself, or to somewhere forbidden.
        return False
