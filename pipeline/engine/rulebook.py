"""One source's rules and totals: scenes in, stamped events out. It needs no pictures and does no I/O."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import datetime

import numpy as np

from pipeline.checkpoint.codec import encode
from pipeline.config.settings import SourceSettings
from pipeline.engine.record import SourceRecord
from pipeline.rules.conditions import ConditionsRule, marked
from pipeline.rules.layout import Layout, lay_out
from pipeline.rules.protocol import Rule, Scene
from pipeline.rules.tally import Tally
from sinks.event import Event, timestamp
from sinks.result import FrameResult, Shape
from trackers.tracker import EndedTrack


class Rulebook:
    """Call `lay_out` once the picture's size is known, then `apply` and `count` for each scene."""

    def __init__(
        self, record: SourceRecord, settings: SourceSettings, own_rules: Sequence[Callable[[], Rule]] = ()
    ) -> None:
        self.record = record
        self.settings = settings
        self.conditions = ConditionsRule()
        self.shapes: tuple[Shape, ...] = ()
        self._makers = own_rules
        self._laid_out: list[Rule] = []
        self._own: list[Rule] = []
        self._retired: list[Rule] = []
        self._in_view: dict[int, tuple[int, str, list[float]]] = {}
        self._tally = record.tally
        """The totals after the result that was last made."""

    def lay_out(self, size: tuple[int, int]) -> None:
        self.record.width, self.record.height = size
        layout = lay_out(self.record.name, self.settings, size)
        self._laid_out, self._own = layout.rules, [make() for make in self._makers]
        self._show(layout)

    def change(self, settings: SourceSettings) -> None:
        """Use other shapes from the next scene on.

        Rules that stay the same keep what they know. The others end what they have open. Counts are kept.
        """
        name, width, height = self.record.name, self.record.width, self.record.height
        if not (self._laid_out and width and height):
            self.settings = settings
            return
        layout, unused = (lay_out(name, each, (width, height)) for each in (settings, self.settings))
        # Two rules are the same if they start out the same.
        running = {encode(new): rule for new, rule in zip(unused.rules, self._laid_out, strict=True)}
        kept = {id(new): running.pop(start) for new in layout.rules if (start := encode(new)) in running}
        # Rules refer to one another, so the kept ones are put in wherever they are mentioned.
        self._laid_out, self.settings = deepcopy(layout.rules, kept), settings
        self._retired += running.values()
        self._show(layout)

    def apply(self, index: int, scene: Scene, news: Sequence[Event] = ()) -> FrameResult:
        """The result of frame `index`. `news` are events that no rule gives. The record is left as it is."""
        now = scene.conditions
        found = list(self._farewells(scene)) if self._retired else []
        for rule in (self.conditions, *self._laid_out, *self._own):
            found += rule.update(scene) or ()
        self._in_view |= {entry[0]: entry for entry in scene.objects}
        for track in scene.ended:
            self._in_view.pop(track.track_id, None)
        events = [*news, *(marked(event, now) for event in found)]
        events, tally = self.stamped(events, index, scene.time_s, scene.captured)
        end_s = scene.time_s if scene.end_s is None else scene.end_s
        return FrameResult(
            self.record.name, index, scene.time_s, end_s, scene.size, scene.tracks, events,
            tally.counts, tally.occupancy, self.shapes, None, now.band, now.score, now.health,
        )  # fmt: skip

    def count(self, result: FrameResult, scene: Scene | None = None) -> None:
        """Take the result that was last made into the record, once it is sure to be handed over."""
        record = self.record
        record.tally = self._tally
        if result.frame is not None:
            record.frames, record.duration_s = result.frame + 1, result.end_s
        for event in result.events:
            record.sight = record.sight.plus(event)
        if scene and ((now := scene.conditions).score, now.view) != (record.sight.score, record.sight.view):
            record.sight = replace(record.sight, score=now.score, view=now.view)

    def stamped(
        self, events: Iterable[Event], frame: int | None, media_s: float, captured: datetime | None
    ) -> tuple[list[Event], Tally]:
        """The events with their ids, place and time, and the totals after them."""
        stamped = [
            replace(
                event,
                id=str(uuid.uuid4()),
                source=self.record.name,
                time=timestamp(captured) if captured else None,
                media_s=round(media_s, 3),
                frame=frame,
                box=None if event.box is None else [round(float(value)) for value in event.box],
            )
            for event in events
        ]
        tally = self.record.tally
        for event in stamped:
            event.to_json()  # One that cannot be stored must fail its own source, not the shared commit.
            tally = tally.plus(event)
        self._tally = tally
        return stamped, tally

    def _show(self, layout: Layout) -> None:
        self.shapes = layout.shapes
        self.record.tally = self.record.tally.listing(dict(layout.directions), self.settings.zones)

    def _farewells(self, scene: Scene) -> Iterable[Event]:
        """To a rule that was taken away, every track ends and the footage breaks off."""
        ended = [
            EndedTrack(track_id, label, tuple(box), scene.time_s, scene.time_s, 1.0)
            for track_id, label, box in self._in_view.values()
        ]
        nothing = scene.tracks.select(np.zeros(len(scene.tracks), bool))
        last = replace(scene, tracks=nothing, ended=ended, unseen_starts={}, last=True)
        retired, self._retired = self._retired, []
        return [event for rule in retired for event in rule.update(last) or ()]
