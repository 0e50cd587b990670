"""What an annotated frame shows: shapes, trails, boxes, labels, counts, states, incidents and conditions."""

import zlib
from collections import defaultdict, deque

import numpy as np

from sinks.result import FrameResult, Shape
from sinks.video.canvas import Canvas, Colour, Wash, colour, plate

_PALETTE = [
    colour(rgb) for rgb in ("38bdf8", "fb923c", "4ade80", "f472b6", "a78bfa", "2dd4bf", "f87171", "bef264")
]
_USUAL_LABELS = ("car", "truck", "person", "bus", "motorcycle", "bicycle")
_SHAPES = {
    "line": colour("facc15"),
    "zone": colour("22d3ee"),
    "mask": colour("101010"),
    "carriageway": colour("94a3b8"),
}
_FLASH = colour("ffffff")
_PANEL = colour("111827")
_ALARM = colour("dc2626")
_BANDS = {"reduced": colour("fde047"), "poor": colour("f97316"), "severe": _ALARM}
_STATES = {"working": colour("4ade80"), "travelling": colour("38bdf8"), "idle": colour("fde047")}
_SEEING = ("online", "moved")
_TRAIL_S = 1.2
_TRAIL_STEP_S = 0.12
_FLASH_S = 0.3


def label_colour(label: str) -> Colour:
    place = _USUAL_LABELS.index(label) if label in _USUAL_LABELS else zlib.crc32(label.encode())
    return _PALETTE[place % len(_PALETTE)]


def even_size(size: tuple[int, int]) -> tuple[int, int]:
    return size[0] + size[0] % 2, size[1] + size[1] % 2


class Overlay:
    """Draws one source's results. It remembers earlier frames, for trails."""

    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, float, float]]] = {}
        self._counted_s: dict[int | None, float] = {}
        self._incidents: set[tuple[str, str | None, int | None, int | None]] = set()
        """The type, rule, track and other track of those that are open."""
        self._states: dict[int | None, str] = {}
        """What each machine is doing."""
        self._wash: Wash | None = None
        self._washed: object = None

    def draw(self, result: FrameResult) -> Canvas:
        assert result.pixels is not None
        canvas = Canvas(result.pixels.planes(even_size(result.size)))
        unit = (canvas.width * canvas.height) ** 0.5 / 960
        thickness, text_height = 2 * max(1, round(unit)), max(9, round(13 * unit))
        self._note_incidents(result)
        self._draw_shapes(canvas, result, thickness, text_height)
        self._draw_tracks(canvas, result, thickness, text_height)
        self._draw_counts(canvas, result, round(text_height * 1.25))
        self._draw_status(canvas, result, round(text_height * 1.25))
        return canvas

    def _note_incidents(self, result: FrameResult) -> None:
        for event in result.events:
            key = event.type, event.rule, event.track_id, event.data.get("other_track_id")
            if event.data.get("state") == "start":
                self._incidents.add(key)
            elif event.data.get("state") == "end":
                self._incidents.discard(key)
            elif event.type == "activity" and event.data.get("state") in _STATES:
                self._states[event.track_id] = event.data["state"]
            elif event.type == "track":
                self._states.pop(event.track_id, None)

    def _draw_status(self, canvas: Canvas, result: FrameResult, text_height: int) -> None:
        lines = [(f"visibility {result.visibility}", _BANDS.get(result.visibility, _PANEL))]
        if result.health != "online":
            lines.append((f"camera {result.health}", _ALARM))
        lines += [(kind.replace("_", " "), _ALARM) for kind in sorted({key[0] for key in self._incidents})]
        y = canvas.height - (margin := text_height // 4 * 2)
        for text, paint in lines:
            sprite = plate(text, text_height, paint)
            y -= sprite[0].shape[0] + 2
            canvas.stamp(sprite, canvas.width - margin - sprite[0].shape[1], y)

    def _draw_shapes(self, canvas: Canvas, result: FrameResult, thickness: int, text_height: int) -> None:
        if self._washed != (result.shapes, result.size):
            self._washed = (result.shapes, result.size)
            areas = [
                (np.array(shape.points), _SHAPES[shape.kind])
                for shape in result.shapes
                if shape.kind != "line"
            ]
            self._wash = Wash((canvas.width, canvas.height), areas) if areas else None
        if self._wash:
            self._wash.apply(canvas)
        for shape in result.shapes:
            if shape.kind != "mask":
                paint = _SHAPES[shape.kind]
                canvas.paths([np.array(shape.points)], paint, thickness, closed=shape.kind != "line")
                sprite = plate(_caption(shape, result), text_height, paint)
                x, y = min(shape.points, key=sum)
                canvas.stamp(sprite, x, y - sprite[0].shape[0])

    def _draw_tracks(self, canvas: Canvas, result: FrameResult, thickness: int, text_height: int) -> None:
        now, tracks = result.media_s, result.detections
        self._counted_s = {track_id: at for track_id, at in self._counted_s.items() if now - at < _FLASH_S}
        self._counted_s |= {event.track_id: now for event in result.events if event.type == "crossing"}
        assert tracks.tracker_id is not None
        labels = np.asarray(tracks.data["class_name"]).tolist()
        objects = list(zip(tracks.tracker_id.tolist(), labels, tracks.xyxy.tolist(), strict=True))

        self._trails = {track_id: self._trails.get(track_id) or deque() for track_id, _, _ in objects}
        paths = defaultdict(list)
        for track_id, label, (left, _, right, bottom) in objects:
            trail, foot = self._trails[track_id], (now, (left + right) / 2, bottom)
            if not trail or now - trail[-1][0] >= _TRAIL_STEP_S:
                trail.append(foot)
            while now - trail[0][0] > _TRAIL_S:
                trail.popleft()
            paths[label_colour(label)].append(np.array([*trail, foot])[:, 1:])
        for paint, group in paths.items():
            canvas.paths(group, paint, thickness // 2)

        alarms = {
            track_id: kind.replace("_", " ") for kind, _, track_id, _ in sorted(self._incidents, key=str)
        }
        feet = {track_id: ((box[0] + box[2]) / 2, box[3]) for track_id, _, box in objects}
        for _, _, track_id, other_id in self._incidents:
            if track_id in feet and other_id in feet:
                canvas.paths([np.array([feet[track_id], feet[other_id]])], _ALARM, thickness)
        states = self._states if result.health in _SEEING and result.visibility != "severe" else {}
        # Near objects are drawn last, over far ones.
        for track_id, label, box in sorted(objects, key=lambda entry: entry[2][3]):
            paint = _FLASH if track_id in self._counted_s else label_colour(label)
            text = f"{label} {track_id}"
            if state := states.get(track_id):
                text, paint = f"{text} {state}", _STATES[state]
            if track_id in alarms:
                text, paint = f"{alarms[track_id]}: {text}", _ALARM
            canvas.boxes(np.array([box]), paint, thickness)
            sprite = plate(text, text_height, paint)
            # A full label would hide a small object's neighbours.
            if sprite[0].shape[1] > 2 * (box[2] - box[0]) and track_id not in alarms and not state:
                sprite = plate(str(track_id), max(8, text_height * 3 // 4), paint)
            canvas.stamp(sprite, box[0] + 1, box[1] + 1 - sprite[0].shape[0])

    @staticmethod
    def _draw_counts(canvas: Canvas, result: FrameResult, text_height: int) -> None:
        y = margin = text_height // 4 * 2
        for line, directions in result.counts.items():
            for direction, labels in directions.items():
                classes = ", ".join(
                    f"{count} {label}" for label, count in sorted(labels.items(), key=lambda n: -n[1])[:4]
                )
                text = f"{line} {direction}: {sum(labels.values())}" + (f"   {classes}" if classes else "")
                sprite = plate(text, text_height, _PANEL)
                if y > canvas.height / 2:
                    return
                canvas.stamp(sprite, margin, y)
                y += sprite[0].shape[0] + 2


def _caption(shape: Shape, result: FrameResult) -> str:
    return f"{shape.name}: {result.occupancy.get(shape.name, 0)}" if shape.kind == "zone" else shape.name
