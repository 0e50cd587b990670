"""One or more files as one source, with a single timeline and a place to resume from on every frame."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import SourceError
from pipeline.sources.files import Bookmark, Reach, VideoFile
from pipeline.sources.frame import Frame
from pipeline.sources.gaps import LONGEST_BRIDGE_S, NAME_PRECISION_S, seconds_between
from pipeline.sources.picture import Picture, View

SKIPPED = "skipped: "
_LONGEST_OVERLAP_S = 30.0
_LONGEST_PRE_ROLL_S = 300.0


@dataclass
class Progress:
    """Fields are replaced, never changed in place, so a shallow copy is a snapshot."""

    position: int = 0
    placed: bool = False
    """Whether the segment at `position` has its place in the timeline yet."""
    index: int = 0
    end_s: float = 0.0
    view: View | None = None
    offsets: tuple[tuple[int, float], ...] = ()
    """The positions of the latest readable segments, and the times at which they begin."""
    stated: datetime | None = None
    """When the last of those says that it began."""
    origin: datetime | None = None
    """The capture time of second 0."""
    repeats_until_s: float = -1.0
    keyframes: tuple[tuple[int, float], ...] = ()
    """The checksums and times of the latest."""
    broken: bool = False
    """Whether footage was lost since the last frame."""
    problem_count: int = 0
    first_problem: str | None = None


@dataclass(frozen=True)
class Place:
    progress: Progress
    bookmark: Bookmark | None = None


class Limit(NamedTuple):
    """How far a segment can be read without crashing the decoder. At 0 it is not even opened."""

    until_s: float
    problem: str


class Footage:
    def __init__(
        self,
        paths: Sequence[Path],
        every_picture: bool = True,
        threads: int = 1,
        start: datetime | None = None,
        zone: tzinfo | None = None,
        pulse: Callable[[], None] = lambda: None,
        skipped: Mapping[int, str] | None = None,
    ) -> None:
        """`skipped` are the problems of segments that are not to be tried again, by position."""
        self.paths = paths
        self.zone = zone
        self.progress = Progress()
        self.report: Callable[[int, float, str | None], None] = lambda *_: None
        """Hears a segment's position, time and problem: when it is reached, and when it is over."""
        self.before_opening: Callable[[], None] = lambda: None
        self.limits: Mapping[int, Limit] = {}
        self._open = lambda path: VideoFile(path, every_picture, threads, zone, pulse)
        self._start = start
        self._skipped = skipped or {}

    @property
    def damage(self) -> str | None:
        count, first = self.progress.problem_count, self.progress.first_problem
        return f"{count} segments are damaged, the first being {first}" if count > 1 else first

    def frames(self, place: Place | None = None, reach: Reach = "seek") -> Generator[Frame, None, None]:
        progress = self.progress = copy(place.progress) if place else Progress()
        bookmark = place.bookmark if place else None
        while progress.position < len(self.paths):
            path = self.paths[progress.position]
            video, problem = self._open(path), self._skipped.get(progress.position)
            if problem is None:
                try:
                    self.before_opening()
                    yield from self._segment(video, video.frames(bookmark, reach))
                    problem = video.damage
                except SourceError as error:
                    if len(self.paths) == 1 or progress.placed:
                        raise
                    problem = f"{SKIPPED}{error}".rstrip(".")
                begins_s = progress.offsets[-1][1] if progress.placed else progress.end_s
                self.report(progress.position, begins_s, problem)
            if problem:
                named = f"{path.name}: {problem}" if len(self.paths) > 1 else problem
                progress.problem_count += 1
                progress.first_problem = progress.first_problem or named
                progress.broken = not progress.placed or video.cut_short
            progress.position, progress.placed, bookmark = progress.position + 1, False, None
        if not progress.index:
            raise SourceError(f"no segment can be read. {progress.first_problem}.")

    def _segment(self, video: VideoFile, frames: Generator[Frame, None, None]) -> Iterator[Frame]:
        progress, place = self.progress, None
        limit = self.limits.get(progress.position)
        if limit and not limit.until_s:
            raise SourceError(limit.problem)
        try:
            for frame in frames:
                bookmark = frame.bookmark
                assert bookmark is None or isinstance(bookmark, Bookmark)
                if fresh := place is None or bookmark is not place.bookmark:
                    place = Place(copy(progress), bookmark)
                if not progress.placed:
                    self._place(video, frame, bookmark)
                offset_s = progress.offsets[-1][1]
                frame.time_s, frame.end_s = frame.time_s + offset_s, frame.end_s + offset_s
                if frame.time_s < progress.repeats_until_s:
                    continue
                if fresh and bookmark:
                    recent = (k for k in progress.keyframes if k[1] > frame.time_s - _LONGEST_OVERLAP_S)
                    progress.keyframes = (*recent, (bookmark.entry.packet.checksum, frame.time_s))
                if frame.picture and progress.view and frame.picture.view != progress.view:
                    view = View(progress.view.width, progress.view.height, frame.picture.view.quarter_turns)
                    frame.picture = Picture(frame.picture.frame, view)
                frame.index, frame.bookmark, frame.after_break = progress.index, place, progress.broken
                frame.captured = progress.origin and progress.origin + timedelta(seconds=frame.time_s)
                progress.index, progress.end_s, progress.broken = frame.index + 1, frame.end_s, False
                yield frame
                if limit and progress.end_s >= limit.until_s - 1e-6:
                    video.damage, video.cut_short = limit.problem, True
                    return
        finally:
            frames.close()

    def _place(self, video: VideoFile, first: Frame, bookmark: Bookmark | None) -> None:
        """Decide where a segment begins, in the timeline and on the clock."""
        progress, stated = self.progress, video.stated_start
        assert first.picture is not None
        offset_s, advance_s = progress.end_s, seconds_between(progress.stated, stated)
        if advance_s is not None and advance_s > 0:
            stated_s = progress.offsets[-1][1] + advance_s
            if stated_s > offset_s + NAME_PRECISION_S:
                progress.broken = stated_s > offset_s + LONGEST_BRIDGE_S
                offset_s = stated_s
            elif bookmark and (repeat_s := self._repeated(bookmark, stated_s)) is not None:
                progress.repeats_until_s = offset_s - (first.end_s - first.time_s) / 2
                offset_s, progress.broken = repeat_s, False
        elif progress.broken:  # Nothing says how much was lost.
            progress.origin = None

        if self._start and not progress.position:
            progress.origin = self._start
        elif stated and stated.tzinfo and advance_s != 0 and not (self._start and progress.origin):
            origin = stated - timedelta(seconds=offset_s)
            # Within the names' precision the footage keeps better time than they do.
            if progress.origin is None or abs((origin - progress.origin).total_seconds()) > 1:
                progress.origin = origin
        recent = [entry for entry in progress.offsets if entry[1] > offset_s - _LONGEST_PRE_ROLL_S]
        progress.offsets = (*progress.offsets[-len(recent) - 1 :], (progress.position, offset_s))
        progress.view, progress.stated, progress.placed = progress.view or first.picture.view, stated, True
        progress.broken &= progress.index > 0
        self.report(progress.position, offset_s, None)

    def _repeated(self, bookmark: Bookmark, stated_s: float) -> float | None:
        """The time at which this very keyframe was shown, if the recorder wrote it to both segments.

        Times alone would not do: a wrong frame rate or a corrected clock also looks like an overlap.
        """
        if stated_s > self.progress.end_s - 0.4:
            return None
        times = [
            time_s
            for checksum, time_s in self.progress.keyframes
            if checksum == bookmark.entry.packet.checksum
        ]
        nearest_s = min(times, key=lambda time_s: abs(time_s - stated_s), default=None)
        return nearest_s if nearest_s is not None and abs(nearest_s - stated_s) <= NAME_PRECISION_S else None
