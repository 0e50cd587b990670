"""What is wrong with a data set, by file and line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from detectors.errors import DetectorError


@dataclass(frozen=True)
class Problem:
    path: Path
    message: str
    place: int | str | None = None
    """A line number, or words such as "annotation 7" for files that are one long line."""
    fatal: bool = True
    """False where the right reading is plain and was applied."""

    def __str__(self) -> str:
        if isinstance(self.place, int):
            return f"{self.path}:{self.place}: {self.message}"
        return f"{self.path}: {self.place}: {self.message}" if self.place else f"{self.path}: {self.message}"


class DatasetError(DetectorError):
    """A data set cannot be used. The message has a line for each problem."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems]
        if len(lines) > 1:
            lines.insert(
                0, f"The data set has {len(lines)} problems. Correct these files, or pass --skip-bad:"
            )
        return "\n".join(lines)


def refuse(path: Path, message: str, place: int | str | None = None) -> DatasetError:
    """The error for one problem after which there is no point in reading on."""
    return DatasetError([Problem(path, message, place)])
