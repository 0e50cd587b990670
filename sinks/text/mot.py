"""Tracks as MOTChallenge text."""

from pathlib import Path

from sinks.checkpoint import FileMark, mark_of
from sinks.errors import writing
from sinks.result import FrameResult


class MotText:
    def __init__(self, path: Path, append: bool = False) -> None:
        self._path = path
        with writing(path):
            self._file = path.open("a" if append else "w", encoding="ascii")

    def write(self, result: FrameResult) -> None:
        tracks = result.detections
        if result.frame is None or tracks.tracker_id is None or tracks.confidence is None:
            return
        rows = zip(tracks.tracker_id.tolist(), tracks.xyxy.tolist(), tracks.confidence.tolist(), strict=True)
        with writing(self._path):
            self._file.writelines(
                f"{result.frame + 1},{track_id},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},"
                f"{score:.3f},-1,-1,-1\n"
                for track_id, (x1, y1, x2, y2), score in rows
            )

    def checkpoint(self) -> FileMark:
        with writing(self._path):
            self._file.flush()
        return mark_of(self._path)

    def close(self) -> None:
        with writing(self._path):
            self._file.close()
