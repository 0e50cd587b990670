"""What a source hands over for one commit."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.results.record import SourceRecord
from sinks.result import FrameResult
from sinks.store.database import Segment


@dataclass(frozen=True)
class Batch:
    """Results to commit, and the source's record as it stands after them."""

    results: Sequence[FrameResult]
    record: SourceRecord
    last: bool = False
    checkpoint: bytes | None = None
    """Takes the place of the source's earlier one. Empty where that is only to be dropped."""
    segments: Sequence[Segment] = ()
    """Those of a joined source that were reached, or found damaged."""
