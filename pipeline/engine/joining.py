"""Which files a joined source has: those that earlier runs read, and those that follow them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeline.engine import fingerprint
from pipeline.engine.record import SourceRecord
from pipeline.sources.footage import SKIPPED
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
    if not (record.frames and known):
        return Joined(replace(record, segments=0, skipped=()), tuple(found), [], [])
    rows, last = {row.path: row for row in known}, rank(Path(known[-1].path))
    last_read = max((row.position for row in known if not _was_skipped(row)), default=0)
    skipped = {row.position: row.problem or "" for row in known[:last_read] if _was_skipped(row)}
    record = replace(record, skipped=tuple(skipped.items()))
    new, late, changed = [], [], []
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


def _was_skipped(row: Segment) -> bool:
    return (row.problem or "").startswith(SKIPPED)


def _has_grown(row: Segment, path: Path) -> bool:
    return fingerprint.has_only_grown(path, row.digest.partition("/")[2] or "0")


def _differs(row: Segment, path: Path) -> bool:
    stamp, _, content = row.digest.partition("/")
    return stamp != fingerprint.stamp(path) and fingerprint.content(path) not in (None, content)
