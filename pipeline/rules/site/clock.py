"""Moments in the footage, and the site's own days."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pipeline.rules.protocol import Scene
from sinks.event import timestamp


@dataclass(frozen=True, slots=True)
class Instant:
    media_s: float
    unix_s: float | None
    """None where the footage's start is unknown."""

    @classmethod
    def of(cls, scene: Scene) -> "Instant":
        return cls(scene.time_s, scene.captured.timestamp() if scene.captured else None)

    def at(self, media_s: float) -> "Instant":
        """Another moment of the same unbroken footage."""
        return Instant(media_s, None if self.unix_s is None else self.unix_s + media_s - self.media_s)

    def since(self, earlier: "Instant") -> float:
        """With any time in which Scenewatch was not running, which the footage's seconds leave out."""
        by_clock_s = self.unix_s - earlier.unix_s if self.unix_s and earlier.unix_s else 0.0
        return max(self.media_s - earlier.media_s, by_clock_s, 0.0)

    @property
    def utc(self) -> str | None:
        return None if self.unix_s is None else timestamp(datetime.fromtimestamp(round(self.unix_s, 3), UTC))


@dataclass(frozen=True)
class SiteClock:
    timezone: str | None
    """An IANA name, or None for the computer's own."""

    def local(self, moment: Instant) -> datetime | None:
        if moment.unix_s is None:
            return None
        return datetime.fromtimestamp(round(moment.unix_s, 3), UTC).astimezone(self._zone)

    def text(self, moment: Instant | None) -> str | None:
        local = self.local(moment) if moment else None
        return local.isoformat(timespec="seconds") if local else None

    def day(self, moment: Instant) -> str | None:
        local = self.local(moment)
        return local.date().isoformat() if local else None

    def day_end(self, day: str) -> float:
        """In Unix time. The day may have 23 or 25 hours."""
        return datetime.combine(date.fromisoformat(day) + timedelta(1), time(), self._zone).timestamp()

    @property
    def _zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None
