"""How one results folder differs from another, ids aside. Shared by tests and benchmarks."""

import json
import re

import av

from sinks.history.folder import FRAMES, History
from sinks.history.tracks import StoredPart
from tests.audit import stored

_ID = re.compile(rb"[0-9a-f]{8}-[0-9a-f-]{27}")


def timing(video):
    """Every frame's time and duration. They must all decode."""
    with av.open(f"file:{video}") as container:
        stream, times, decoded = container.streams.video[0], [], 0
        for packet in container.demux(stream):
            decoded += sum(not frame.is_corrupt for frame in stream.decode(packet))
            times += [(packet.pts, packet.duration)] * bool(packet.size)
    assert decoded == len(times)
    return times


def media(out):
    return {path.name: path.read_bytes() for path in (out / "media").glob("*/*")}


def differences(out, other):
    ours, theirs = _contents(out), _contents(other)
    return [f"{part} differs" for part in sorted(ours | theirs) if ours.get(part) != theirs.get(part)]


def _tracks(history):
    """Parts begin and end wherever the checkpoints were. In an overlap, the later holds."""
    rows = []
    for _, path in history.parts(FRAMES):
        part = StoredPart(path)
        first = part.frames()["frame"][0]
        rows = [(frame, row) for frame, row in rows if frame < first]
        for table in (part.frames(), part.boxes()):
            values = zip(*(table[name].tolist() for name in sorted(table)), strict=True)
            rows += zip(table["frame"].tolist(), values, strict=True)
    return sorted(rows)


def _contents(out):
    events = [json.loads(body) | {"id": None} for body in stored(out)]
    return {
        "events": sorted(events, key=lambda event: event["source"]),
        "summary": json.loads((out / "summary.json").read_text("utf-8"))["sources"],
        "media": media(out),
        **{f"{folder.name}'s tracks": _tracks(History(out, folder.name)) for folder in out.glob("history/*")},
        **{path.name: timing(path) for path in out.glob("*.mp4")},
        **{path.name: path.read_bytes() for path in out.glob("*.mot.txt")},
        **{path.name: _ID.sub(b"", path.read_bytes()) for path in out.glob("*.csv")},
    }
