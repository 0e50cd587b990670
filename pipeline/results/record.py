"""What the store keeps about a source, committed together with its events."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pipeline.rules.sight_log import SightLog
from pipeline.rules.tally import Tally

Status = Literal["ok", "partial", "failed", "interrupted"]


@dataclass
class SourceRecord:
    """Fields are replaced, never changed in place, so a shallow copy is a snapshot."""

    name: str
    input: str
    key: str
    """What makes it the same source in a later run: a resolved path, or a camera's name."""
    model: str = ""
    fingerprint: dict[str, str] = field(default_factory=dict)
    """Digests of what must stay the same for a file to be continued."""
    every_frame: bool = False

    status: Status = "interrupted"
    error: str | None = None
    complete: bool = False
    """Whether the end of the file was reached."""
    stops: tuple[int, ...] = ()
    """Frames before which `--duration` ended all tracks. A longer run ends them there again."""
    segments: int = 0
    """How many files of a joined source were read to their end."""
    last_segment: tuple[int, float] = (0, 0.0)
    """The position of the one that holds the last frame, and the time at which it begins."""
    skipped: tuple[tuple[int, str], ...] = ()
    """The positions and problems of segments that could not be read in their turn, and so never will be."""
    crashes: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By path, segments that crash or hang the decoder: the `problem`, `until_s` and the file's `stamp`."""
    outputs: tuple[str, ...] = ()
    """The video and MOT files that were written whole."""

    frames: int = 0
    detector_frames: int = 0
    dropped_frames: int = 0
    width: int | None = None
    height: int | None = None
    duration_s: float = 0.0
    tally: Tally = field(default_factory=Tally)
    sight: SightLog = field(default_factory=SightLog)

    next_track_id: int = 1
    open_incidents: dict[str, dict[str, Any]] = field(default_factory=dict)
    machines: dict[str, Any] = field(default_factory=dict)
    """A camera's machines and their day so far, for a restart to carry on with."""
    drawn: tuple[str, ...] = ()
    """Digests of a camera's shapes that are in pixels, and so hold only at this `width` and `height`."""
    last_time: str | None = None
    camera: dict[str, Any] = field(default_factory=dict)
    """The state of a camera's connection, and its load."""

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "SourceRecord":
        restored: dict[str, Any] = {
            "tally": Tally(**data["tally"]),
            "sight": SightLog(**data.get("sight", {})),
            "stops": tuple(data["stops"]),
            "last_segment": tuple(data.get("last_segment", (0, 0.0))),
            "skipped": tuple(map(tuple, data.get("skipped", ()))),
            "outputs": tuple(data["outputs"]),
            "drawn": tuple(data.get("drawn", ())),
        }
        return cls(**data | restored)

    def to_data(self) -> dict[str, Any]:
        return vars(self) | {"tally": vars(self.tally), "sight": vars(self.sight)}

    def summary(self) -> dict[str, Any]:
        zones = {
            zone: {"entries": entries, "peak_occupancy": self.tally.peak_occupancy.get(zone, 0)}
            for zone, entries in self.tally.entries.items()
        }
        plain = (
            "name",
            "input",
            "model",
            "status",
            "error",
            "frames",
            "detector_frames",
            "dropped_frames",
            "width",
            "height",
        )
        totals = {"duration_s": round(self.duration_s, 3), "counts": self.tally.counts, "zones": zones}
        return (
            {key: getattr(self, key) for key in plain}
            | totals
            | self.sight.summary(self.duration_s)
            | ({"camera": self.camera} if self.camera else {})
        )
