"""A file's own outputs, as taps, so that each lines up with a checkpoint."""

from collections.abc import Callable
from pathlib import Path

from pipeline.results.taps import Tap
from pipeline.rules.protocol import Scene
from pipeline.sources.footage import Footage
from pipeline.streams.evidence import Evidence
from pipeline.streams.file_clips import ClipsState, FileClips
from sinks.checkpoint import CheckpointError, FileMark, cut_back
from sinks.evidence.folder import MediaFolder
from sinks.result import FrameResult, Sink
from sinks.text.mot import MotText
from sinks.video.background import InBackground
from sinks.video.writer import AnnotatedImage, AnnotatedVideo, VideoState


class _SinkTap(Tap):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._sink: Sink | None = None

    def write(self, scene: Scene, result: FrameResult) -> None:
        assert self._sink is not None
        self._sink.write(result)

    def close(self) -> None:
        if self._sink:
            self._sink.close()


class ImageTap(_SinkTap):
    def open(self, state: None) -> None:
        self._sink = AnnotatedImage(self._path)


class MotTap(_SinkTap):
    def open(self, state: FileMark | None) -> None:
        if state:
            cut_back(self._path, state)
        self._sink = self._text = MotText(self._path, append=state is not None)

    def checkpoint(self) -> FileMark:
        return self._text.checkpoint()


class VideoTap(_SinkTap):
    def __init__(self, path: Path, threads: int, next_s: Callable[[], float | None]) -> None:
        """`next_s` gives the time of the next frame to be written."""
        super().__init__(path)
        self._threads = threads
        self._next_s = next_s

    def open(self, state: VideoState | None) -> None:
        self._video = AnnotatedVideo(self._path, self._threads, state)
        self._sink = self._background = InBackground(self._video)

    def checkpoint(self) -> VideoState:
        self._background.wait()
        return self._video.checkpoint(self._next_s())


class EvidenceTap(Tap):
    def __init__(
        self, evidence: Evidence, media: MediaFolder, footage: Footage, pulse: Callable[[], None]
    ) -> None:
        self._evidence = evidence
        self._media = media
        self._footage = footage
        self._pulse = pulse
        self._clips: FileClips | None = None

    def open(self, state: tuple[str | None, ClipsState] | None) -> None:
        latest, clips = state or (None, None)
        if latest and not (self._media.path / latest).exists():
            raise CheckpointError(f"{latest} is missing")
        evidence, self._media.latest = self._evidence, latest
        self._clips = FileClips(
            self._footage, evidence.new_reel, evidence.settings.pre_roll_s, self._pulse, clips
        )
        evidence.cut = self._clips.cut

    def checkpoint(self) -> tuple[str | None, ClipsState]:
        assert self._clips is not None
        self._media.wait()
        return self._media.latest, self._clips.checkpoint()

    def close(self) -> None:
        if self._clips:
            self._clips.close()
