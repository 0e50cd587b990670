"""Marking a packet of a file, and finding it again."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import av
from av.container import InputContainer
from av.format import Flags

from sinks.checkpoint import CheckpointError

_SEEK_REACH = 5000
"""Packets to read after a seek before giving up."""
_BY_BYTES = Flags.ts_discont.value | Flags.no_timestamps.value
"""Formats in which a timestamp does not say where a packet is."""


class PacketMark(NamedTuple):
    number: int
    byte: int | None
    pts: int | None
    dts: int | None
    size: int
    checksum: int

    @classmethod
    def of(cls, number: int, packet: av.Packet) -> "PacketMark":
        return cls(number, packet.pos, packet.pts, packet.dts, packet.size, zlib.crc32(memoryview(packet)))


def read_packets(
    container: InputContainer,
    stream: av.VideoStream,
    first: PacketMark | None = None,
    seek: bool = False,
    pulse: Callable[[], None] = lambda: None,
) -> Iterator[tuple[int, av.Packet]]:
    """The stream's packets with their numbers, from `first`. Raises `CheckpointError` if it is not found.

    To `seek` is quick, but some files do not allow it. Otherwise packets are counted from the start.
    """
    packets = _demux(container, stream, pulse)
    if first is not None:
        found = None
        with suppress(av.FFmpegError):
            if seek:
                _seek(container, stream, first)
                found = next((p for p in islice(packets, _SEEK_REACH) if p.pos == first.byte), None)
            else:
                found = next(islice(packets, first.number, None), None)
        if found is None or PacketMark.of(first.number, found)._replace(dts=first.dts) != first:
            raise CheckpointError("its place in the file was not found")
        yield first.number, found
    yield from enumerate(packets, first.number + 1 if first else 0)


def _demux(
    container: InputContainer, stream: av.VideoStream, pulse: Callable[[], None]
) -> Iterator[av.Packet]:
    for packet in container.demux(stream):
        pulse()
        if packet.size:
            yield packet


def _seek(container: InputContainer, stream: av.VideoStream, mark: PacketMark) -> None:
    stamps = [stamp for stamp in (mark.pts, mark.dts) if stamp is not None]
    if mark.byte is None:
        raise CheckpointError("the file cannot be searched")
    if container.format.flags & _BY_BYTES or not stamps:
        container.seek(mark.byte, unsupported_byte_offset=True)
    else:
        container.seek(min(stamps), stream=stream)
