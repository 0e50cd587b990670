"""`summary.json`, which readers never see half written."""

import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from sinks.atomic import write_whole

SUMMARY_NAME = "summary.json"


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    pieces = chain(json.JSONEncoder(indent=2).iterencode(summary), "\n")  # An archive's may be very large.
    write_whole(folder / SUMMARY_NAME, map(str.encode, pieces), durable=True)


def update_delivery(folder: Path, delivery: Mapping[str, Any]) -> None:
    """Bring a finished run's summary up to date. One that was killed early may have none."""
    with suppress(FileNotFoundError, ValueError):
        summary = json.loads((folder / SUMMARY_NAME).read_bytes())
        write_summary(folder, summary | {"delivery": {**summary.get("delivery", {}), **delivery}})
