"""A run's output folder: who may write there, and what may be continued."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from detectors.errors import DetectorError
from detectors.training.record import Record


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / "best.safetensors"
        self.last = path / "last.safetensors"
        self.resume = path / "resume.safetensors"
        self.curves = path / "curves.png"
        self.predictions = path / "predictions.jpg"
        self.record = path / "training.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.path / ".training.lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise DetectorError(f"Another run is training in {self.path}. Choose another --out.") from None
        except OSError as error:
            raise DetectorError(
                f"Cannot write in {self.path} ({error.strerror}). Choose another --out."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def open_record(self, settings: dict[str, Any]) -> Record:
        """The record of the same run if it was started here before, or else a new one."""
        results = [
            file
            for file in (self.best, self.last, self.resume, self.curves, self.predictions)
            if file.exists()
        ]
        if not self.record.exists():
            if results:
                raise DetectorError(f"{results[0]} exists and would be overwritten. Choose another --out.")
            return Record(settings=settings)
        try:
            record = Record.model_validate_json(self.record.read_bytes())
        except (OSError, ValueError):
            raise DetectorError(
                f"{self.record} is not the record of a training run. Choose another --out."
            ) from None
        if not results:
            return Record(settings=settings)
        for name, value in settings.items():
            if _composed(record.settings.get(name)) != _composed(value):
                change = (
                    "other data" if name == "data" else f"{name}={record.settings.get(name)}, not {value}"
                )
                raise DetectorError(
                    f"{self.path} holds a run with {change}. Repeat its command to continue it, or choose "
                    f"another --out (--init {self.best} starts from its weights)."
                )
        if record.finished and not self.best.exists():
            raise DetectorError(
                f"{self.path} holds a finished run without its {self.best.name}. Choose another --out."
            )
        return record if self.best.exists() else record.model_copy(update={"best": None})

    def write_record(self, record: Record) -> None:
        partial = self.record.with_name(f".{self.record.name}.partial")
        partial.write_text(record.model_dump_json(indent=1), encoding="utf-8")
        partial.replace(self.record)


def _composed(value: object) -> str:
    """Records may hold class names with their accents as separate characters."""
    return unicodedata.normalize("NFC", str(value))
