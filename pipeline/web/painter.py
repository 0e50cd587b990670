"""Live pictures with their overlays: drawn only when asked for, and once for all who ask."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from pipeline.streams.window import Shown
from pipeline.web.console import Console
from pipeline.web.stills import fitted, picture_at
from sinks.jpeg import jpeg
from sinks.result import FrameResult
from sinks.video.overlay import Overlay

TILE, LARGE = 640, 1280
_MOST_A_SECOND = 15
_TILES_A_SECOND = 20
"""For all viewers together, so that the cost stays the same however many cameras they watch."""
_FORGET_AFTER_S = 3.0
_FILE_REST = 10
"""A file's frame has to be sought and decoded. The next waits this many times as long, for each view."""


@dataclass
class _View:
    asked_at: float = 0.0
    due_at: float = 0.0
    overlay: Overlay = field(default_factory=Overlay)
    told: int | None = None
    frame: int | None = None
    jpeg: bytes = b""
    drawn_at: float = 0.0


class Painter:
    def __init__(self, console: Console) -> None:
        self.drawn = 0
        self._console = console
        self._views: dict[tuple[str, int], _View] = {}
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="painter")
        self._round: asyncio.Future[None] | None = None
        self._due_at = 0.0

    async def pictures(self, names: Sequence[str], size: int, after: float) -> dict[str, tuple[float, bytes]]:
        """Those drawn later than `after`, with when that was. With none, it waits for the next round."""
        now, console = time.monotonic(), self._console
        self._views = {
            key: view for key, view in self._views.items() if now - view.asked_at < _FORGET_AFTER_S
        }
        moving = [name for name in names if name in console.cameras or console.latest(name)]
        views = {name: self._views.setdefault((name, size), _View()) for name in moving}
        for view in views.values():
            view.asked_at = now
        if not any(view.drawn_at > after for view in views.values()):
            self._round = self._round or asyncio.ensure_future(self._next_round())
            await asyncio.shield(self._round)
        return {name: (view.drawn_at, view.jpeg) for name, view in views.items() if view.drawn_at > after}

    async def _next_round(self) -> None:
        try:
            await asyncio.sleep(self._due_at - time.monotonic())
            tiles = sum(size / TILE for _, size in self._views)
            self._due_at = time.monotonic() + min(1.0, max(1 / _MOST_A_SECOND, tiles / _TILES_A_SECOND))
            views = dict(self._views)
            painted = await asyncio.wrap_future(self._thread.submit(self._paint_all, views))
            for key, picture in painted.items():
                views[key].jpeg, views[key].drawn_at = picture, time.monotonic()
        finally:
            self._round = None

    def _paint_all(self, views: dict[tuple[str, int], _View]) -> dict[tuple[str, int], bytes]:
        painted = {}
        for (name, size), view in views.items():
            if shown := self._next_shown(name, view):
                unheard = shown.told - (view.told or 0)
                if view.told is None or unheard > len(shown.news):
                    view.overlay, events = Overlay(), shown.standing
                else:
                    events = shown.news[len(shown.news) - unheard :]
                view.told, view.frame = shown.told, shown.result.frame
                result = replace(_shrunk(shown.result, size), pixels=shown.picture, events=events)
                painted[name, size] = jpeg(view.overlay.draw(result).bgr(), 80)
                self.drawn += 1
        return painted

    def _next_shown(self, name: str, view: _View) -> Shown | None:
        if camera := self._console.cameras.get(name):
            camera.window.watch()
            shown = camera.window.shown
            return shown if shown and shown.result.frame != view.frame else None
        result, began = self._console.latest(name), time.monotonic()
        if result is None or result.frame == view.frame or began < view.due_at:
            return None
        picture = picture_at(self._console.record(name), result.media_s)
        rest_s = _FILE_REST * len(self._views) * (time.monotonic() - began)
        view.due_at, view.told = began + max(1.0, rest_s), None
        return Shown(result, picture, 0, (), ()) if picture else None


def _shrunk(result: FrameResult, longest: int) -> FrameResult:
    """Drawing on the small picture is quicker, and keeps the labels readable. The page shows the counts."""
    size = fitted(result.size, longest)
    x, y = size[0] / result.size[0], size[1] / result.size[1]
    shapes = tuple(
        replace(shape, points=tuple((left * x, top * y) for left, top in shape.points))
        for shape in result.shapes
    )
    tracks = replace(result.detections, xyxy=result.detections.xyxy * np.array([x, y, x, y], np.float32))
    return replace(result, size=size, shapes=shapes, detections=tracks, counts={})
