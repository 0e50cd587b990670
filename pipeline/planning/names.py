"""Sources' names, which are safe as file names, and whose outputs would overwrite nothing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from pipeline.errors import UsageError

OUTPUT_SUFFIXES = (".mp4", ".jpg", ".mot.txt")


class Names:
    def __init__(self, out: Path | None, given: Iterable[str]) -> None:
        present = [file.name.casefold() for file in out.iterdir()] if out and out.is_dir() else []
        stems = {
            name.removesuffix(suffix)
            for name in present
            for suffix in OUTPUT_SUFFIXES
            if name.endswith(suffix)
        }
        self._taken = stems | {name.casefold() for name in given}
        self._last_number: dict[str, int] = {}

    def claim(self, chosen: str) -> str:
        """A name that the user chose."""
        if safe(chosen) != chosen:
            raise UsageError(
                f"The name {chosen!r} cannot be part of a file name. Use {safe(chosen)!r}, for example."
            )
        if chosen.casefold() in self._taken:
            raise UsageError(
                f"The name {chosen!r} is already used by another source or file in --out. Choose another."
            )
        return self.give(chosen)

    def give(self, base: str) -> str:
        name = base = safe(base)
        while name.casefold() in self._taken:
            self._last_number[base] = self._last_number.get(base, 1) + 1
            name = f"{base}-{self._last_number[base]}"
        self._taken.add(name.casefold())
        return name


def telling_apart(paths: Sequence[PurePath]) -> list[str]:
    """Each file's stem, after those of its folders that differ among the files with that stem."""
    twins = defaultdict(list)
    for path in paths:
        twins[path.stem.casefold()].append(path)
    shared = {
        stem: {part for part, count in Counter(p for path in group for p in set(path.parts[:-1])).items()
               if count == len(group)}
        for stem, group in twins.items()
        if len(group) > 1
    }  # fmt: skip
    names = []
    for path in paths:
        common = shared.get(path.stem.casefold())
        folders = [] if common is None else [part for part in path.parts[:-1] if part not in common]
        names.append("-".join([*folders[-4:], path.stem]))
    return names


def safe(name: str) -> str:
    visible = "".join("_" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    return (
        re.sub(r'[/\\:*?"<>|]', "_", visible).strip(". ").encode()[:200].decode(errors="ignore") or "source"
    )
