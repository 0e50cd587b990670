"""The rule that judges machines a few times a second, and passes that on to safety and the daily record."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from pipeline.rules.protocol import LONGEST_FRAME_S, Scene
from pipeline.rules.site.activity import Activity
from pipeline.rules.site.clock import Instant
from pipeline.rules.site.diary import Diary
from pipeline.rules.site.safety import Safety
from sinks.event import Event

_EVERY_S = 0.19


class SiteRule:
    def __init__(self, activity: Activity, diary: Diary | None, safety: Safety | None) -> None:
        self._activity = activity
        self._diary = diary
        self._safety = safety
        self._looked_s = -math.inf
        self._shown_until: Instant | None = None

    def roster(self) -> dict[str, Any]:
        return self._diary.roster() if self._diary else {}

    def carry_on(self, roster: Mapping[str, Any]) -> None:
        """Take over the day from the rule that left this roster."""
        if self._diary:
            self._diary.carry_on(roster)

    def update(self, scene: Scene) -> Iterator[Event]:
        now, diary, safety, before = Instant.of(scene), self._diary, self._safety, self._shown_until
        self._shown_until = now.at(min(max(now.media_s, scene.end_s or 0), now.media_s + LONGEST_FRAME_S))
        if diary and before and now.since(before) > LONGEST_FRAME_S:
            yield from diary.lose_sight(before)
        if now.media_s - self._looked_s >= _EVERY_S:
            self._looked_s = now.media_s
            yield from self._look(scene)
        for track in scene.ended:
            self._activity.machines.pop(track.track_id, None)
            if safety:
                safety.forget(track.track_id)
            if diary and not scene.last:  # A camera may find the same machines when it is back.
                yield from diary.close(track.track_id, now)
        if scene.last:
            yield from safety.interrupt(now.media_s) if safety else ()
            yield from diary.interrupt(self._shown_until) if diary else ()

    def _look(self, scene: Scene) -> Iterator[Event]:
        changes, machines = list(self._activity.update(scene)), self._activity.machines
        if self._diary:
            yield from changes
            yield from self._diary.update(scene, machines)
        if self._safety:
            yield from self._safety.update(scene, list(machines.values()))
