"""Sources that share a chart, and the axis that they share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import tzinfo
from functools import cached_property
from pathlib import PurePath

from sinks.charts import Axis, Span, clock_axis, footage_axis
from sinks.report.coverage import BLIND, Source

MOST_PLACES = 24
_STAMP = re.compile(r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d.*|\d{10,}.*")
_LEAST_GAP = 0.002
"""Of the axis. Recorders' files leave gaps too small to draw."""


class Place:
    """On the clock if its sources' start times are known. Otherwise their footage is laid end to end."""

    def __init__(self, title: str, sources: Sequence[Source], zone: tzinfo | None) -> None:
        self.title = sources[0].name if len(sources) == 1 else f"{title} ({len(sources):,} sources)"
        self.sources = sources
        self.timed = sources[0].timed
        self._zone = zone
        self._offsets: dict[str, float] = {}
        end_s = sources[0].window[0]
        for source in sources:
            first_s, last_s = source.window
            self._offsets[source.name], end_s = end_s - first_s, end_s + last_s - first_s

    @property
    def axis_note(self) -> str:
        if self.timed:
            return ""
        return " of footage" if len(self.sources) == 1 else " of footage, with the files laid end to end"

    def offset(self, source: str) -> float:
        return self._offsets[source]

    def position(self, source: str, media_s: float, unix: float | None) -> float:
        return unix if self.timed and unix is not None else self._offsets[source] + media_s

    @cached_property
    def spans(self) -> list[Span]:
        return sorted(
            Span(
                start := self.position(source.name, each.media_s, each.unix),
                start + each.length_s,
                each.state,
            )
            for source in self.sources
            for each in source.stretches
        )

    @cached_property
    def extent(self) -> tuple[float, float]:
        return self.spans[0].start, max(span.end for span in self.spans)

    @cached_property
    def axis(self) -> Axis:
        return self.axis_with(48)

    def axis_with(self, most_bins: int) -> Axis:
        start, end = self.extent
        end -= min(0.1, (end - start) / 20)  # A frame or two more must not add a bin.
        return (
            clock_axis(start, end, self._zone, most_bins)
            if self.timed
            else footage_axis(start, end, most_bins)
        )

    @cached_property
    def seen(self) -> list[tuple[float, float]]:
        """When any of its sources could see, in order."""
        return list(_merged((span.start, span.end) for span in self.spans if span.state not in BLIND))

    @cached_property
    def unseen(self) -> list[tuple[float, float]]:
        start, end = self.extent
        edges = [start, *(edge for pair in self.seen for edge in pair), end]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        return [(left, right) for left, right in gaps if right - left > _LEAST_GAP * (end - start)]


def group(sources: Iterable[Source], zone: tzinfo | None) -> list[Place]:
    """As finely as a reader can follow. Files whose names differ only in their times stay together."""
    watched = [source for source in sources if source.stretches]
    levels: list[Callable[[Source], tuple[str, ...]]] = [
        lambda each: (*_series(each),) if each.timed and not each.is_camera else (each.name, "own"),
        lambda each: (each.name, "own") if each.is_camera else _series(each)[:1],
        lambda each: (each.name, "own") if each.is_camera else ("Files",),
        lambda each: ("All",),
    ]
    for level in levels:
        places: dict[tuple[tuple[str, ...], bool], list[Source]] = {}
        for source in watched:
            places.setdefault((level(source), source.timed), []).append(source)
        if len(places) <= MOST_PLACES:
            break
    return [Place(_title(key), members, zone) for (key, _), members in places.items()]


def _series(source: Source) -> tuple[str, str]:
    path = PurePath(source.record.get("input", source.name))
    return str(path.parent), _STAMP.sub("", path.stem).strip("-_. ")


def _title(key: tuple[str, ...]) -> str:
    return "/".join(filter(None, (PurePath(key[0]).name, *key[1:]))) or "Files"


def _merged(pairs: Iterable[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    growing = None
    for start, end in pairs:
        if growing and start > growing[1]:
            yield growing
            growing = None
        growing = (growing[0], max(growing[1], end)) if growing else (start, end)
    if growing:
        yield growing
