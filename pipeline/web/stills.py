"""Single pictures of a source, as JPEG."""

from contextlib import suppress
from pathlib import Path

import av

from pipeline.errors import SourceError
from pipeline.planning import fingerprint
from pipeline.results.record import SourceRecord
from pipeline.sources.files import ImageFile, VideoFile
from pipeline.sources.inputs import is_image
from pipeline.sources.picture import Picture, View
from sinks.jpeg import jpeg

_MOST_FRAMES = 600


def fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """Even, and never enlarged."""
    scale = min(1.0, longest / max(size))
    return max(2, round(size[0] * scale / 2) * 2), max(2, round(size[1] * scale / 2) * 2)


def still_of(picture: Picture, longest: int) -> bytes:
    return jpeg(picture.bgr(fitted((picture.view.width, picture.view.height), longest)), 88)


def picture_at(record: SourceRecord, media_s: float) -> Picture | None:
    """From the very file that was analysed. None if that is elsewhere, has changed or cannot be read."""
    path, digest = Path(record.key), record.fingerprint.get("content")
    if not digest or digest != fingerprint.content(path):
        return None
    with suppress(SourceError, av.FFmpegError):
        if is_image(path):
            return next(ImageFile(path).frames()).picture
        with VideoFile(path).opened() as (container, stream):
            first = stream.start_time or 0
            stamp = first + round(media_s / float(stream.time_base or 1))
            if media_s:
                container.seek(stamp, stream=stream)
            for _, frame in zip(range(_MOST_FRAMES), container.decode(stream), strict=False):
                if frame.pts is None or frame.pts >= stamp - 1:
                    return Picture(frame, View.of(frame, stream.sample_aspect_ratio))
    return None
