"""Scripted tracks on a 1000x1000 picture, played through the rules that a config asks for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import supervision as sv

from pipeline.config.classes import with_model_classes
from pipeline.config.loading import load_settings
from pipeline.measure.conditions import Conditions
from pipeline.rules.layout import lay_out
from pipeline.rules.protocol import Scene
from trackers.tracker import EndedTrack

SIZE = (1000, 1000)


@dataclass(frozen=True)
class Actor:
    """Goes straight between its (time, x, y) waypoints, and exists from the first to the last."""

    waypoints: list
    label: str = "car"
    size: tuple = (60, 60)
    confidence: float = 0.8
    hidden: Callable = lambda time_s: False

    def box(self, time_s):
        times, xs, ys = zip(*self.waypoints, strict=True)
        x, y = np.interp(time_s, times, xs), np.interp(time_s, times, ys)
        return [x - self.size[0] / 2, y - self.size[1] / 2, x + self.size[0] / 2, y + self.size[1] / 2]


def drive(start_s, x, down=True, seconds=4, **traits):
    ys = (50, 950) if down else (950, 50)
    return Actor([(start_s, x, ys[0]), (start_s + seconds, x, ys[1])], **traits)


def stream(x, until_s, down=True, from_s=0, every_s=3):
    return [drive(start_s, x, down) for start_s in np.arange(from_s, until_s, every_s)]


def stand(from_s, until_s, x, y, **traits):
    return Actor([(from_s, x, y), (until_s, x, y)], **traits)


def pull_up(at_s, until_s, x, y, **traits):
    return Actor([(at_s - 2, x, y - 400), (at_s, x, y), (until_s, x, y), (until_s + 2, x, y + 400)], **traits)


def rules_for(**options):
    [source] = load_settings(None, {"sources": ["clip.mp4"], **options}).sources
    return lay_out("clip", with_model_classes(source, ["car", "truck", "motorcycle", "person"]), SIZE).rules


def scenes(actors, seconds, rate=5, conditions=lambda time_s: Conditions(), start=None, from_s=0):
    times = [from_s + frame / rate for frame in range(round((seconds - from_s) * rate))]
    for time_s in times:
        last = time_s == times[-1]
        alive = {n: a for n, a in enumerate(actors, 1) if a.waypoints[0][0] <= time_s < a.waypoints[-1][0]}
        shown = {n: actor for n, actor in alive.items() if not actor.hidden(time_s)}
        tracks = sv.Detections(
            np.array([actor.box(time_s) for actor in shown.values()]).reshape(-1, 4),
            confidence=np.array([actor.confidence for actor in shown.values()]),
            tracker_id=np.array(list(shown), int),
            data={"class_name": np.array([actor.label for actor in shown.values()])},
        )
        ended = [
            EndedTrack(n, actor.label, actor.box(time_s), 0, time_s, actor.confidence)
            for n, actor in alive.items()
            if last or actor.waypoints[-1][0] <= time_s + 1.001 / rate
        ]
        captured = start and start + timedelta(seconds=time_s)
        yield Scene(
            time_s, SIZE, tracks, ended, {}, conditions(time_s), time_s + 1 / rate, captured, last=last
        )


def events_from(rules, footage):
    return [
        replace(event, media_s=scene.time_s)
        for scene in footage
        for rule in rules
        for event in rule.update(scene)
    ]


def incidents(actors, seconds, settings=None, **playing):
    """Each as its (start, end), which must pair up."""
    rules = rules_for(**{"incidents": True} | (settings or {}))
    found, started = [], {}
    for event in events_from(rules, scenes(actors, seconds, **playing)):
        key = event.type, event.rule, event.track_id
        if event.data.get("state") == "start":
            assert key not in started
            started[key] = event
        elif event.data.get("state") == "end":
            found.append((started.pop(key), event))
    assert not started
    return found


def kinds(*arguments, **options):
    return [start.type for start, _ in incidents(*arguments, **options)]
