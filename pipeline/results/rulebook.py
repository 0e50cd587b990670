"""One source's rules and totals: scenes in, stamped events out. It needs no pictures and does no I/O."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from pipeline.checkpoint.codec import encode
from pipeline.config.settings import SourceSettings
from pipeline.results.record import SourceRecord
from pipeline.rules.conditions import ConditionsRule, marked
from pipeline.rules.layout import Layout, lay_out
from pipeline.rules.protocol import Rule, Scene
from pipeline.rules.site.watch import SiteRule
from pipeline.rules.tally import Tally
from pipeline.sources.gaps import LONGEST_BRIDGE_S
from sinks.event import Event, timestamp
from sinks.result import FrameResult, Shape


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
        self._live = False
        self._laid_out: list[Rule] = []
        self._own: list[Rule] = []
        self._retired: list[Rule] = []
        self._in_view: dict[int, tuple[int, str, list[float]]] = {}
        self._broke_off = False
        self._tally = record.tally
        """The totals after the result that was last made."""

    def lay_out(self, size: tuple[int, int], live: bool = False) -> None:
        self._live = live
        self.record.width, self.record.height = size
        layout = lay_out(self.record.name, self.settings, size)
        self._laid_out, self._own = layout.rules, [make() for make in self._makers]
        self._show(layout)
        for site in _sites(self._laid_out):
            site.carry_on(self.record.machines)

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
        now, events = scene.conditions, self._events(index, scene, news)
        if self.record.camera:  # Only a camera's rules are changed on the way.
            self._in_view |= {entry[0]: entry for entry in scene.objects}
            for track in scene.ended:
                self._in_view.pop(track.track_id, None)
        tally, end_s = self._tally, scene.end_s or scene.time_s
        return FrameResult(
            self.record.name, index, scene.time_s, end_s, scene.size, scene.tracks, events,
            tally.counts, tally.occupancy, self.shapes, None, now.band, now.score, now.health,
        )  # fmt: skip

    def count(self, result: FrameResult, scene: Scene | None = None) -> None:
        """Take the result that was last made into the record, once it is sure to be handed over."""
        self._count(result.frame, result.end_s, result.events, scene)

    def tell(self, index: int, scene: Scene) -> list[Event]:
        """Apply and count at once, for those who need only the events."""
        events = self._events(index, scene, ())
        self._count(index, scene.end_s or scene.time_s, events, scene)
        return events

    def _events(self, index: int, scene: Scene, news: Sequence[Event]) -> list[Event]:
        self._tally = self.record.tally
        outage = self._outage(index, scene) if self._broke_off else []
        self._broke_off = scene.last and not self.record.camera
        found = list(self._farewells(scene)) if self._retired else []
        for rule in (self.conditions, *self._laid_out, *self._own):
            found += rule.update(scene) or ()
        if not (found or news):
            return outage
        events = [*news, *(marked(event, scene.conditions) for event in found)]
        return outage + self.stamped(events, index, scene.time_s, scene.captured)[0]

    def _outage(self, index: int, scene: Scene) -> list[Event]:
        """A gap between segments is told as a camera's outage is, so that it never reads as an empty road."""
        since_s = self.record.duration_s
        if (gap_s := scene.time_s - since_s) <= LONGEST_BRIDGE_S:
            return []
        self.conditions.health = "online"  # So that a fault which outlasted the gap is told again.
        since = scene.captured and scene.captured - timedelta(seconds=gap_s)
        offline = Event("camera", data={"state": "offline", "reason": "the recording has a gap"})
        online = Event("camera", data={"state": "online"})
        return [
            *self.stamped([offline], None, since_s, since)[0],
            *self.stamped([online], index, scene.time_s, scene.captured)[0],
        ]

    def _count(self, index: int | None, end_s: float, events: Sequence[Event], scene: Scene | None) -> None:
        record = self.record
        record.tally = self._tally
        if index is not None:
            record.frames, record.duration_s = index + 1, end_s
        for event in events:
            record.sight = record.sight.plus(event)
        for site in _sites(self._laid_out) if self._live and events else ():
            record.machines = site.roster()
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
        from trackers.tracker import EndedTrack  # Replay starts sooner without the tracker's libraries.

        ended = [
            EndedTrack(track_id, label, tuple(box), scene.time_s, scene.time_s, 1.0)
            for track_id, label, box in self._in_view.values()
        ]
        nothing = scene.tracks.select(np.zeros(len(scene.tracks), bool))
        last = replace(scene, tracks=nothing, ended=ended, unseen_starts={}, last=True)
        retired, self._retired = self._retired, []
        events = [event for rule in retired for event in rule.update(last) or ()]
        for old, new in zip(_sites(retired)[:1], _sites(self._laid_out), strict=False):
            new.carry_on(old.roster())
        return events


def _sites(rules: Iterable[Rule]) -> list[SiteRule]:
    return [rule for rule in rules if isinstance(rule, SiteRule)]
