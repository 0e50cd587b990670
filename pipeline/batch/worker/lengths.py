"""How much footage a file holds, from its header alone."""

from pathlib import Path

import av

from pipeline.sources.files import VideoFile
from pipeline.sources.inputs import File, is_image

_USUAL_BYTES_A_SECOND = 250_000


def stated_length_s(file: File) -> float:
    if is_image(file):
        return 0.0
    if isinstance(file, Path):
        return VideoFile(file).stated_duration_s() if file.is_file() else 0.0
    with file.open() as stream:
        try:
            with av.open(stream, "r") as container:
                return (container.duration or 0) / av.time_base or guessed_length_s(file.size)
        except av.FFmpegError:  # Analysis will say what is wrong with it.
            return 0.0


def guessed_length_s(size: int) -> float:
    return size / _USUAL_BYTES_A_SECOND
