"""Reading and saving a source's shapes, and what helps to draw them."""

from collections import defaultdict

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, Field

from pipeline.errors import UsageError
from pipeline.web.api.common import TheConsole
from pipeline.web.drawing.editor import Editor, Sheet
from pipeline.web.drawing.grid import Grid, metre_grid
from pipeline.web.drawing.shapes import Drawing, DrawnPoints

router = APIRouter(prefix="/api", tags=["drawing"])

_MOST_TRACKS = 150


class Track(BaseModel):
    label: str
    points: list[tuple[int, int]] = Field(description="The centres of its boxes, in pixels.")


@router.get("/sources/{name}/drawing")
def read_drawing(console: TheConsole, name: str) -> Sheet:
    return Editor(console, name).read()


@router.put("/sources/{name}/drawing", responses={409: {"description": "The shapes changed meanwhile."}})
def save_drawing(console: TheConsole, name: str, drawing: Drawing) -> Sheet:
    """Replace all of the source's shapes in the config. A running camera follows them from its next frame."""
    Editor(console, name).save(drawing)
    return Editor(console, name).read()


@router.get("/sources/{name}/tracks")
def list_tracks(console: TheConsole, name: str) -> list[Track]:
    """The paths of recent tracks."""
    if not (camera := console.cameras.get(name)):
        paths = console.history(name).paths(_MOST_TRACKS)
        return [Track(label=label, points=np.round(points).astype(int).tolist()) for label, points in paths]
    labels, centres = {}, defaultdict(list)
    for tracks in camera.window.tracks.copy():
        middles = ((tracks.xyxy[:, :2] + tracks.xyxy[:, 2:]) / 2).round().astype(int).tolist()
        ids, names = np.asarray(tracks.tracker_id).tolist(), np.asarray(tracks.data["class_name"]).tolist()
        for track_id, label, middle in zip(ids, names, middles, strict=True):
            labels[track_id] = label
            centres[track_id].append(middle)
    return [
        Track(label=labels[track_id], points=centres[track_id]) for track_id in list(labels)[-_MOST_TRACKS:]
    ]


@router.post("/grid")
def lay_grid(points: DrawnPoints) -> Grid:
    """Check calibration points, and get the metre grid that they put on the picture. Nothing is saved."""
    try:
        return metre_grid(points)
    except ValueError as error:
        raise UsageError(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
