"""One source's stored scenes, through its new rules."""

import json
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, pairwise
from typing import Any

from pipeline.config.settings import SourceSettings
from pipeline.history.scenes import scenes_of
from pipeline.replay.starts import moved_start
from pipeline.results.record import SourceRecord
from pipeline.results.rulebook import Rulebook
from pipeline.rules.incidents import OpenIncidents, endings, with_event
from pipeline.rules.protocol import Scene
from pipeline.rules.sight_log import SightLog
from pipeline.rules.tally import Tally
from sinks.charts.axis import offset_text
from sinks.errors import OutputError
from sinks.event import Event
from sinks.history import History
from sinks.history.folder import FRAMES
from sinks.history.tracks import StoredPart
from sinks.store import Store

_CONNECTIONS = (
    "SELECT body FROM events WHERE source = ? AND type = 'camera' AND (json_extract(body, '$.data.codec') "
    "NOTNULL OR json_extract(body, '$.data.state') = 'offline') ORDER BY position"
)


def blank(stored: SourceRecord) -> SourceRecord:
    """Its record before any frame. No run matches its fingerprint, so none can add to a replay's results."""
    return replace(
        stored, frames=0, duration_s=0.0, tally=Tally(), sight=SightLog(), open_incidents={}, outputs=(),
        machines={}, fingerprint=stored.fingerprint | {"lines": "those of a replay"},
    )  # fmt: skip


class Playback:
    """Iterate over it for the events of each part. `record` holds the totals so far."""

    def __init__(
        self, stored: SourceRecord, settings: SourceSettings, history: History, store: Store
    ) -> None:
        self.record = replace(blank(stored), status="interrupted")
        self.about: dict[str, Any] = history.about() or {}
        self._stored = stored
        self._settings = settings
        self._history = history
        self._start = moved_start(stored, self.about["settings"], settings, store)
        self._shift: timedelta | None = None
        rows = store.rows(_CONNECTIONS, (stored.name,)) if stored.camera else ()
        self._connections = deque(json.loads(body) for (body,) in rows)
        """No rule raises these, so they are copied."""
        self._incidents: OpenIncidents = {}
        self._captured: datetime | None = None
        self._missing_s = 0.0
        self._missing_from: float | None = None
        self.rules = self._new_rules()

    def __iter__(self) -> Iterator[list[Event]]:
        record, stored = self.record, self._stored
        for (_, part), (next_s, _) in pairwise(chain(self._parts(), [(math.inf, None)])):
            assert part is not None
            try:
                scenes = scenes_of(part, self.about["model"]["class_names"])
                first = next(scenes)
            except OutputError:
                continue  # The next part tells of the gap.
            events = self._lead_in(part, first[1])
            for index, scene in chain([first], scenes):
                if scene.time_s >= next_s or index >= stored.frames:  # What an interrupted run had ahead.
                    break
                if self._start:
                    self._restamp(scene)
                found = self._connect(scene) if self._connections else []
                if found := found + self.rules.tell(index, scene):
                    events += self._noted(found)
                self._captured = scene.captured
            yield events
        self._note_gap(stored.duration_s)
        closing = self._ended() if stored.camera else []
        yield closing + [event for body in self._connections for event in self._copied(body)]
        record.status, record.error = stored.status, stored.error
        if not record.frames:
            record.status, record.error = "failed", "its tracks were not kept, or have been deleted."
        elif self._missing_from is not None and stored.status != "interrupted":
            record.status, record.error = "partial", (
                f"no usable tracks are stored for {self._missing_s:,.0f} s of it, first at "
                f"{offset_text(self._missing_from)}; the rest was replayed"
            )  # fmt: skip

    def _parts(self) -> Iterator[tuple[float, StoredPart]]:
        for start_s, path in self._history.parts(FRAMES):
            try:
                part = StoredPart(path)
            except OutputError:
                continue
            if part.note["lineage"] == self.about["lineage"]:
                yield start_s, part

    def _new_rules(self) -> Rulebook:
        rules = Rulebook(self.record, self._settings)
        rules.lay_out(tuple(self.about["size"]), live=bool(self._stored.camera))
        return rules

    def _lead_in(self, part: StoredPart, first: Scene) -> list[Event]:
        """After a restart or a missing part, rules begin anew, as they do in a run."""
        record = self.record
        if part.note["after"] == (record.frames - 1 if record.frames else None) and (
            record.frames or not first.time_s
        ):
            return []
        self._note_gap(first.time_s)
        if not record.frames:
            record.sight = replace(record.sight, until_s=first.time_s)
            while self._connections and self._connections[0]["media_s"] < first.time_s - 0.001:
                self._connections.popleft()
        events = self._ended()
        if record.frames and first.time_s - record.duration_s > 1:
            gap = Event("camera", data={"state": "offline", "reason": "no tracks are stored"})
            events += self._told([gap], None, record.duration_s, self._captured)
            events += self._told(
                [Event("camera", data={"state": "online"})], None, first.time_s, first.captured
            )
        self.rules = self._new_rules()
        return events

    def _note_gap(self, until_s: float) -> None:
        if (gap_s := until_s - self.record.duration_s) > 0.5:
            self._missing_s += gap_s
            self._missing_from = self.record.duration_s if self._missing_from is None else self._missing_from

    def _restamp(self, scene: Scene) -> None:
        assert self._start is not None
        fresh = self._start + timedelta(seconds=scene.time_s)
        if scene.captured and self._shift is None:
            self._shift = fresh - scene.captured
        scene.captured = scene.captured + self._shift if scene.captured and self._shift is not None else fresh

    def _connect(self, scene: Scene) -> list[Event]:
        events = []
        while self._connections and self._connections[0]["media_s"] <= scene.time_s + 0.001:
            events += self._copied(self._connections.popleft())
            self.rules.conditions.health = "online"
        return events

    def _copied(self, body: dict[str, Any]) -> list[Event]:
        data = {key: value for key, value in body["data"].items() if not key.startswith(("snapshot", "clip"))}
        captured = body["time"] and datetime.fromisoformat(body["time"])
        return self._told([Event("camera", data=data)], body["frame"], body["media_s"], captured)

    def _ended(self) -> list[Event]:
        duration_s = self.record.duration_s
        return self._noted(
            self._told(list(endings(self._incidents, duration_s)), None, duration_s, self._captured)
        )

    def _told(
        self, events: Sequence[Event], frame: int | None, media_s: float, captured: datetime | None
    ) -> list[Event]:
        stamped, self.record.tally = self.rules.stamped(events, frame, media_s, captured)
        for event in stamped:
            self.record.sight = self.record.sight.plus(event)
        return stamped

    def _noted(self, events: list[Event]) -> list[Event]:
        for event in events:
            self._incidents = with_event(self._incidents, event)
        return events
