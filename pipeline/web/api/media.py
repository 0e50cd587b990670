"""Snapshots, clips and annotated video, from the results folder and nowhere else."""

from bisect import bisect_right
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import av
from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field
from starlette.responses import FileResponse, Response

from pipeline.web.api.common import TheConsole
from sinks.evidence.folder import MEDIA_FOLDER
from sinks.video.writer import START_NOTE

router = APIRouter(tags=["media"])

_TYPES = {".jpg": "image/jpeg", ".mp4": "video/mp4"}
_UNWRITTEN_S = 3.0
"""The end of a video that is being recorded reaches the disk this much later."""


class Moment(BaseModel):
    path: str = Field(description="Under `/files/`.")
    at_s: float


@router.get("/files/{path:path}", response_class=FileResponse)
def read_file(console: TheConsole, path: str) -> Response:
    """A snapshot or clip by the path that its event gives, or a source's annotated video or image."""
    with suppress(OSError, ValueError):
        folder = console.folder.resolve()
        inside = (folder / path).resolve().relative_to(folder)
        ours = inside.parts[:1] == (MEDIA_FOLDER,) or str(inside.with_suffix("")) in console.records()
        if ours and inside.suffix in _TYPES and (folder / inside).is_file():
            return FileResponse(folder / inside, media_type=_TYPES[inside.suffix])
    raise HTTPException(
        404, "The results hold no such picture or video. It may have made room for newer ones."
    )


@router.get("/api/sources/{name}/video")
def find_moment(console: TheConsole, name: str, at: Annotated[float, Query(ge=0, le=1e12)]) -> Moment:
    """Where an event's `media_s` lies in the annotated video, which for a camera is in segments."""
    name, folder = console.record(name).name, console.folder
    videos = sorted((folder / MEDIA_FOLDER / name).glob("*-recording.mp4"))
    videos += filter(Path.is_file, [folder / f"{name}.mp4"])
    if index := bisect_right(videos, at + 1e-3, key=lambda video: _span_s(video)[0]):
        start_s, end_s = _span_s(video := videos[index - 1])
        if at <= end_s + _UNWRITTEN_S:
            return Moment(path=video.relative_to(folder).as_posix(), at_s=round(max(0, at - start_s), 3))
    raise HTTPException(404, f"There is no annotated video of that moment of {name}.")


def _span_s(video: Path) -> tuple[float, float]:
    try:
        with av.open(f"file:{video}", format="mp4") as container:
            start_s = float(container.metadata.get("comment", "0").removeprefix(START_NOTE))
            return start_s, start_s + (container.duration or 0) / av.time_base
    except (av.FFmpegError, ValueError):  # Just begun, or just removed.
        return float("inf"), float("inf")
