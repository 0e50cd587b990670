"""Watching a few seconds of a source."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pipeline.config.address import Address
from pipeline.config.media import CameraTls
from pipeline.sources.camera.feed import CameraFeed, Offline, Online, Update
from pipeline.sources.files import ImageFile, VideoFile
from pipeline.sources.frame import Frame
from pipeline.sources.inputs import is_image
from pipeline.sources.picture import Picture

_SLOWEST_PACE = 0.85


@dataclass(frozen=True)
class Survey:
    codec: str
    picture: Picture
    rate: float | None
    """Frames a second, by their timestamps. None for a single picture."""
    keyframe_interval_s: float | None
    pace: float | None
    """For a camera that is falling behind, the seconds of video that it sends each second."""


def survey_file(path: Path, seconds: float) -> Survey:
    if is_image(path):
        return _watch(path.suffix[1:].lower(), ImageFile(path).frames(), seconds)
    video = VideoFile(path)
    with video.opened() as (_, stream):
        codec = stream.codec_context.codec.canonical_name
    with closing(video.frames()) as frames:
        return _watch(codec, frames, seconds)


def survey_camera(address: Address, tls: CameraTls, seconds: float) -> Survey:
    """One attempt, whose failure is raised."""
    with closing(CameraFeed(address, tls).updates()) as updates:
        news = _until_offline(updates)
        online = next(news)
        assert isinstance(online, Online)
        return _watch(online.codec, (frame for frame in news if isinstance(frame, Frame)), seconds)


def _until_offline(updates: Iterable[Update]) -> Iterator[Frame | Online]:
    for update in updates:
        if isinstance(update, Offline):
            raise update.error
        if update is not None:
            yield update


def _watch(codec: str, frames: Iterator[Frame], seconds: float) -> Survey:
    first = last = next(frames)
    began_at, keyframes_s = time.monotonic(), []
    for last in chain([first], frames):
        if last.picture and last.picture.frame.key_frame:
            keyframes_s.append(last.time_s)
        if last.time_s - first.time_s >= seconds:
            break
    assert last.picture is not None
    span_s, waited_s = last.time_s - first.time_s, time.monotonic() - began_at
    slow = last.captured is not None and span_s < _SLOWEST_PACE * waited_s - 0.5
    return Survey(
        codec,
        last.picture,
        (last.index - first.index) / span_s if span_s else None,
        (keyframes_s[-1] - keyframes_s[0]) / (len(keyframes_s) - 1) if len(keyframes_s) > 1 else None,
        span_s / waited_s if slow else None,
    )
