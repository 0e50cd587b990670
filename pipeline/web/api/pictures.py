"""Pictures of sources: live with overlays, and plain stills."""

import secrets
import time
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.responses import Response

from pipeline.web.api.common import TheConsole
from pipeline.web.painter import LARGE, TILE, Painter
from pipeline.web.stills import picture_at, still_of

router = APIRouter(prefix="/api", tags=["pictures"])

_JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


@router.get("/frames", response_class=Response, responses={200: {"content": {"multipart/form-data": {}}}})
async def read_frames(
    request: Request,
    source: Annotated[list[str], Query(max_length=100)],
    after: Annotated[float, Query(description="The `X-After` header of the last answer.")] = 0,
    large: bool = False,
) -> Response:
    """The next live pictures of several sources, each in a part named by its source's place in the query.

    Asking again only when the last answer has arrived keeps a slow viewer current, on one connection.
    """
    painter: Painter = request.app.state.painter
    found = await painter.pictures(
        source, LARGE if large else TILE, after if after <= time.monotonic() else 0
    )
    if not found:
        return Response(status_code=204)
    boundary, parts = secrets.token_hex(16), []
    for place, name in enumerate(source):
        if name in found:
            head = f'Content-Disposition: form-data; name="{place}"; filename="f"\r\nContent-Type: image/jpeg'
            parts += [f"--{boundary}\r\n{head}\r\n\r\n".encode(), found[name][1], b"\r\n"]
    return Response(
        b"".join([*parts, f"--{boundary}--\r\n".encode()]),
        headers={"x-after": repr(max((at for at, _ in found.values())))},
        media_type=f"multipart/form-data; boundary={boundary}",
    )


@router.get("/sources/{name}/still.jpg", response_class=Response, responses=_JPEG)
def read_still(
    console: TheConsole,
    name: str,
    at: Annotated[float | None, Query(ge=0, le=1e9, description="Seconds into a file.")] = None,
    size: Annotated[int, Query(ge=16, le=4096, description="The most pixels along a side.")] = 1920,
) -> Response:
    """A camera's newest picture, or one from a file, with nothing drawn on it."""
    record, camera = console.record(name), console.cameras.get(name)
    kept = None if at is not None else console.history(name).still()
    picture = camera.window.still if camera and at is None else None
    if not record.camera and record.frames and not (kept and size <= TILE):
        picture = picture_at(record, record.duration_s / 2 if at is None else at)
    if not (content := still_of(picture, size) if picture else kept):
        raise HTTPException(404, f"There is no picture of {name}{'' if at is None else ' at that moment'}.")
    return Response(content, media_type="image/jpeg")
