"""`/api/sources`: each source's state and totals."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from pipeline.results.record import SourceRecord
from pipeline.web.api.common import TheConsole
from pipeline.web.console import Console

router = APIRouter(prefix="/api/sources", tags=["sources"])


class Source(BaseModel):
    """It also has every key of the source in `summary.json`."""

    model_config = ConfigDict(extra="allow")

    name: str
    input: str = Field(description="A path, or a URL without its login.")
    kind: Literal["camera", "file"]
    state: str = Field(
        description="Of a running camera: connecting, offline, or its health. "
        "Of a file in this run: waiting or running. Afterwards, the status."
    )
    frames_per_s: float | None
    detections_per_s: float | None
    counts: dict[str, dict[str, dict[str, int]]] = Field(description="By line, direction and class.")
    occupancy: dict[str, int] = Field(description="By zone.")
    retired: dict[str, list[str]] = Field(description="The `lines` and `zones` that only have totals left.")


class Sources(BaseModel):
    folder: str
    live: bool = Field(description="Whether the console runs beside the analysis.")
    problem: str | None = Field(description="Why the config was last refused.")
    total: int
    sources: list[Source]


@router.get("")
def list_sources(
    console: TheConsole,
    limit: Annotated[int, Query(ge=0, le=1000)] = 200,
    offset: Annotated[int, Query(ge=0)] = 0,
    search: Annotated[str, Query(max_length=200, description="Part of a name.")] = "",
) -> Sources:
    """Running cameras first, then files in progress."""
    records = [record for record in console.records().values() if search.casefold() in record.name.casefold()]
    records.sort(
        key=lambda record: (record.name not in console.cameras, state_of(console, record) != "running")
    )
    return Sources(
        folder=_legible(str(console.folder)),
        live=console.live,
        problem=console.problem,
        total=len(records),
        sources=[described(console, record) for record in records[offset : offset + limit]],
    )


@router.get("/{name}")
def read_source(console: TheConsole, name: str) -> Source:
    return described(console, console.record(name))


def described(console: Console, record: SourceRecord) -> Source:
    tally, camera = record.tally, console.cameras.get(record.name)
    frames, detections = (round(rate, 1) for rate in camera.window.rates()) if camera else (None, None)
    retired = {
        kind: sorted(totals.keys() - getattr(camera.settings, kind)) if camera else []
        for kind, totals in (("lines", tally.counts), ("zones", tally.entries))
    }
    now: dict[str, Any] = {
        "input": _legible(record.input),
        "error": record.error and _legible(record.error),
        "kind": "camera" if record.camera or camera else "file",
        "state": state_of(console, record),
        "frames_per_s": frames,
        "detections_per_s": detections,
        "occupancy": tally.occupancy,
        "retired": retired,
    }
    return Source(**record.summary() | now)


def state_of(console: Console, record: SourceRecord) -> str:
    camera = console.cameras.get(record.name)
    record = camera.record if camera else record
    if record.status != "interrupted" or not console.will_process(record):
        return record.status
    if record.camera:
        return record.sight.health if record.camera["state"] == "online" else record.camera["state"]
    return "running" if console.is_processing(record) else "waiting"


def _legible(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()
