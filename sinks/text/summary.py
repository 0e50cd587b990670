"""`summary.json`, which readers never see half written."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sinks.errors import writing

SUMMARY_NAME = "summary.json"


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    path = folder / SUMMARY_NAME
    partial = path.with_name(f".{SUMMARY_NAME}.partial")
    with writing(path):
        with partial.open("w", encoding="utf-8") as file:
            json.dump(summary, file, indent=2)
            file.write("\n")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def update_delivery(folder: Path, delivery: Mapping[str, Any]) -> None:
    """Bring a finished run's summary up to date. One that was killed early may have none."""
    with suppress(FileNotFoundError, ValueError):
        summary = json.loads((folder / SUMMARY_NAME).read_bytes())
        write_summary(folder, summary | {"delivery": {**summary.get("delivery", {}), **delivery}})
