"""Finding a data set's files, though it was made on another machine or system."""

from __future__ import annotations

import io
import os
import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from detectors.datasets.problems import refuse
from detectors.images import IMAGE_SUFFIXES

MAX_FILES = 2_000_000
MAX_TEXT_MEGABYTES = 1000
MAX_LABEL_MEGABYTES = 20
"""For the labels of one picture."""

_SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def fold(name: str) -> str:
    """The form in which Windows and macOS would call two names the same."""
    return unicodedata.normalize("NFC", name).casefold()


def split_named(name: str) -> str | None:
    """The split that a whole name such as `Validation` or `val2017` stands for."""
    return _SPLIT_WORDS.get(fold(name).rstrip(string.digits))


def split_mentioned(names: Iterable[str]) -> str | None:
    """The split in the first of the names that mentions one, such as `instances_val2017`."""
    words = (word for name in names for word in reversed(re.findall("[a-z]+", fold(name))))
    return next(filter(None, map(split_named, words)), None)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def read_text(path: Path, most_megabytes: int = MAX_TEXT_MEGABYTES) -> str:
    try:
        if path.stat().st_size > most_megabytes * 1e6:
            raise refuse(path, f"over {most_megabytes:,} MB is too large for such a file; split or remove it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise refuse(path, "not UTF-8 text; save it again as UTF-8") from None
    except OSError as error:
        raise refuse(path, f"cannot be read ({error.strerror}); check the path") from None


def read_lines(path: Path, most_megabytes: int = MAX_TEXT_MEGABYTES) -> Iterator[tuple[int, str]]:
    """The lines that hold something, stripped, with their numbers."""
    lines = enumerate(map(str.strip, io.StringIO(read_text(path, most_megabytes))), 1)
    return ((number, line) for number, line in lines if line)


class Files:
    """Looks up files whatever their letter case, listing each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, bool]] = {}
        self._spellings: dict[Path, dict[str, str]] = {}

    def children(self, folder: Path, *suffixes: str) -> list[Path]:
        """The files directly in a folder that have one of the suffixes."""
        names = (name for name, is_folder in self._list(folder).items() if not is_folder)
        return [folder / name for name in names if name.lower().endswith(suffixes)]

    def folders(self, folder: Path) -> list[Path]:
        return [folder / name for name, is_folder in self._list(folder).items() if is_folder]

    def below(self, folder: Path, *suffixes: str) -> list[Path]:
        """The files at any depth that have one of the suffixes. Links are followed, but not in circles."""
        found: list[Path] = []
        waiting: list[tuple[Path, frozenset[Path]]] = [(folder, frozenset())]
        entries = 0
        while waiting:
            current, ancestors = waiting.pop()
            if (real := current.resolve()) in ancestors:
                continue
            entries += len(self._list(current))
            if entries > MAX_FILES:
                raise refuse(folder, f"holds over {MAX_FILES:,} files; name the data set's own folder")
            found += self.children(current, *suffixes)
            waiting += [(child, ancestors | {real}) for child in reversed(self.folders(current))]
        return found

    def images_below(self, folder: Path) -> list[Path]:
        return self.below(folder, *IMAGE_SUFFIXES)

    def find(self, folder: Path, *parts: str) -> Path | None:
        """The existing path that the parts spell, preferring their exact case."""
        for part in parts:
            if part not in self._list(folder) and not (folder / part).exists():
                if (spelling := self._spellings[folder].get(fold(part))) is None:
                    return None
                part = spelling
            folder = folder / part
        return folder

    def locate(self, written: str, bases: Iterable[Path]) -> Path | None:
        """A path from a label file or list, looked for under each of the bases.

        Tools write paths that were only true on their own machine (`C:\\sets\\a\\train`, CVAT's `data/...`,
        Roboflow's `../train`). For those, the longest tail that exists under a base is taken.
        """
        if "\0" in written:
            return None
        path = PureWindowsPath(written)  # Reads both kinds of slash.
        if path.anchor and os.path.exists(written):  # noqa: PTH110 - Path.exists raises for overlong names.
            return Path(written)
        parts = path.parts[1:] if path.anchor else path.parts
        if any(len(os.fsencode(part)) > 255 for part in parts):
            return None
        tails = [parts]
        if path.anchor or parts[:1] in (("..",), ("data",)):
            tails += [parts[start:] for start in range(1, len(parts)) if parts[start:] != ("images",)]
        bases = list(bases)
        return next(filter(None, (self.find(base, *tail) for tail in tails for base in bases)), None)

    def _list(self, folder: Path) -> dict[str, bool]:
        """Whether each entry is a folder, without the litter that macOS and editors leave."""
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    listing = {
                        e.name: e.is_dir() for e in entries if not e.name.startswith((".", "__MACOSX"))
                    }
            except (FileNotFoundError, NotADirectoryError):
                listing = {}
            except OSError as error:
                raise refuse(folder, f"cannot be listed ({error.strerror}); check its permissions") from None
            self._listings[folder] = dict(sorted(listing.items()))
            self._spellings[folder] = {fold(name): name for name in self._listings[folder]}
        return self._listings[folder]
