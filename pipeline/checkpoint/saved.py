"""What a file's checkpoint holds, and whether this run may use it."""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pipeline.checkpoint.codec import decode, encode
from pipeline.sources.footage import Place
from pipeline.sources.frame import Frame
from sinks.checkpoint import CheckpointError
from sinks.video.overlay import even_size

FORMAT = b"2"
"""State is the attributes of classes. Changing them or their meaning needs a migration and a new number."""
_FIRST_FORMAT = b"ce6f8fce1819b99f"
"""It differs only in the modules that `names.py` lists as moved."""

Proof = tuple[int, float, int]
"""A frame's index and time, and a checksum of its picture."""


@dataclass(frozen=True)
class Saved:
    place: Place
    """At or before every frame that must be decoded again."""
    ending: Place | None
    """After the last segment, if nothing of that is needed any more."""
    next_index: int
    proof: Proof
    analysis: Any
    rules: Any
    taps: dict[str, Any]

    def pack(self, settings: Mapping[str, object], outside: Sequence[object]) -> bytes:
        body = encode(self, outside)
        return b"\n".join([FORMAT, _digest(settings), b"%08x" % zlib.crc32(body), body])

    @classmethod
    def unpack(cls, data: bytes, settings: Mapping[str, object], outside: Sequence[object]) -> "Saved":
        version, digest, checksum, body, *_ = *data.split(b"\n", 3), b"", b"", b""
        if version not in (FORMAT, _FIRST_FORMAT):
            raise CheckpointError("another version of Scenewatch wrote it")
        if digest != _digest(settings):
            raise CheckpointError("it was made with other settings")
        if checksum != b"%08x" % zlib.crc32(body) or not isinstance(saved := decode(body, outside), cls):
            raise CheckpointError("it is damaged")
        return saved


def proof_of(frame: Frame) -> Proof:
    assert frame.picture is not None
    view, checksum = frame.picture.view, 0
    for plane in frame.picture.planes(even_size((view.width, view.height))):
        checksum = zlib.crc32(plane.data, checksum)
    return frame.index, frame.time_s, checksum


def _digest(settings: Mapping[str, object]) -> bytes:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16].encode()
