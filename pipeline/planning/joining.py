"""Which files a joined source has: those that earlier runs read, and those that follow them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pipeline.analysis.analysis import FILE_DELAY_S
from pipeline.planning import fingerprint
from pipeline.results.record import SourceRecord
from pipeline.sources.footage import SKIPPED, Limit, Place, Progress
from pipeline.sources.picture import View
from pipeline.sources.series import full_path, rank
from sinks.store.database import Segment


class Joined(NamedTuple):
    record: SourceRecord
    segments: tuple[Path, ...]
    late: list[Path]
    """Files whose time the source has passed. Each must be a source of its own."""
    changed: list[Path]


def segment(source: str, position: int, path: Path, media_s: float, problem: str | None) -> Segment:
    digest = f"{fingerprint.stamp(path)}/{fingerprint.content(path) or ''}"
    return Segment(source, position, full_path(path), digest, media_s, problem)


def join(record: SourceRecord, known: Sequence[Segment], found: Sequence[Path]) -> Joined:
    """`found` is in order. Known segments that are gone stay listed, as recorders delete their oldest."""
    read = {row.path for row in known if record.frames and not _was_skipped(row)}
    unrepaired = {
        path: crash
        for path, crash in record.crashes.items()
        if path in read or fingerprint.stamp(Path(path)) == crash["stamp"]
    }
    record = replace(record, crashes=unrepaired)
    if not (record.frames and known):
        return Joined(replace(record, segments=0, skipped=()), tuple(found), [], [])
    rows, last = {row.path: row for row in known}, rank(Path(known[-1].path))
    last_read = max((row.position for row in known if not _was_skipped(row)), default=0)
    skipped = {row.position: row.problem or "" for row in known[:last_read] if _was_skipped(row)}
    record = replace(record, skipped=tuple(skipped.items()))
    new: list[Path] = []
    late: list[Path] = []
    changed: list[Path] = []
    for path in found:
        if (row := rows.get(full_path(path))) is None:
            (new if rank(path) > last else late).append(path)
        elif _differs(row, path):
            if row.position in skipped:  # It has been repaired.
                late.append(path)
            elif row.position > last_read or (row.position == last_read and _has_grown(row, path)):
                done = min(record.segments, row.position)  # It was still being written.
                record = replace(record, status="interrupted", complete=False, segments=done)
            else:
                changed.append(path)
    return Joined(record, (*(Path(row.path) for row in known), *new), late, changed)


def past_crash(
    record: SourceRecord, segments: Sequence[Path], known: Sequence[Segment], problem: str
) -> SourceRecord | None:
    """The record with which to try again, reading less of the segment at fault. None if no less can be."""
    if record.segments >= len(segments):
        return None
    path = full_path(segments[record.segments])
    begins_s = next((row.media_s for row in known if row.position == record.segments), math.inf)
    # Frames were decoded this far past the stored ones, unless a cut had released them early.
    options = [
        limit_s for limit_s in (record.duration_s + FILE_DELAY_S, record.duration_s) if limit_s > begins_s
    ]
    tried_s = record.crashes[path]["until_s"] if path in record.crashes else math.inf
    until_s = next((limit_s for limit_s in options if limit_s < tried_s), 0.0)
    if until_s >= tried_s or (not until_s and record.duration_s > begins_s):
        return None
    crash = {"problem": problem, "until_s": until_s, "stamp": fingerprint.stamp(Path(path))}
    return replace(record, crashes=record.crashes | {path: crash})


def limits(record: SourceRecord, segments: Sequence[Path]) -> dict[int, Limit]:
    crashes = (record.crashes.get(full_path(path)) for path in segments) if record.crashes else ()
    return {at: Limit(crash["until_s"], crash["problem"]) for at, crash in enumerate(crashes) if crash}


def first_gone(record: SourceRecord, segments: Sequence[Path]) -> Path | None:
    """A segment without which the source cannot be analysed again from its start."""
    skipped = dict(record.skipped)
    read = enumerate(segments[: record.last_segment[0] + 1] if record.frames else ())
    return next((path for position, path in read if position not in skipped and not path.exists()), None)


def place_after(record: SourceRecord, segments: Sequence[Path], start: datetime | None) -> Place:
    """Just past the last stored frame, for a source that has neither its start nor a checkpoint."""
    (position, offset_s), view = record.last_segment, View(record.width or 0, record.height or 0)
    progress = Progress(position, index=record.frames, end_s=offset_s, view=view, origin=start)
    if segments[position].exists():
        return Place(replace(progress, repeats_until_s=record.duration_s - 1e-3))
    later = (at for at in range(position, len(segments)) if segments[at].exists())
    return Place(replace(progress, position=next(later, len(segments)), end_s=record.duration_s, origin=None))


def _was_skipped(row: Segment) -> bool:
    return (row.problem or "").startswith(SKIPPED)


def _has_grown(row: Segment, path: Path) -> bool:
    return fingerprint.has_only_grown(path, row.digest.partition("/")[2] or "0")


def _differs(row: Segment, path: Path) -> bool:
    stamp, _, content = row.digest.partition("/")
    return stamp != fingerprint.stamp(path) and fingerprint.content(path) not in (None, content)
