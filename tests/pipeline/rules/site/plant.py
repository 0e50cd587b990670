"""Scripted machines and people, played through the site rule."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.config.classes import with_model_classes
from pipeline.config.loading import load_settings
from pipeline.rules.site.build import site_rule
from tests.pipeline.rules.road.acting import SIZE, Actor, events_from, scenes

CLASSES = ["excavator", "dump_truck", "wheel_loader", "person"]
MEASURES = {"idle": (0, 0), "working": (1, 0), "travelling": (1, 0.3), "covered": (np.nan, np.nan)}


@dataclass(frozen=True)
class Plant(Actor):
    label: str = "excavator"
    size: tuple = (200, 120)
    doing: Callable = lambda time_s: "working"


def plant(until_s, doing="working", from_s=0, **traits):
    """Its box is x 400 to 600, y 440 to 560."""
    script = doing if callable(doing) else lambda time_s: doing
    return Plant([(from_s, 500, 500), (until_s, 500, 500)], doing=script, **traits)


def worker(*waypoints, height=70, **traits):
    """Waypoints are of the feet. At this height, 46 pixels are a metre."""
    return Actor([(t, x, y - height / 2) for t, x, y in waypoints], "person", (24, height), **traits)


def settings_for(**options):
    options = {"sources": ["clip.mp4"], "activity": True, "safety": True} | options
    return with_model_classes(load_settings(None, options).sources[0], CLASSES)


def rule_for(**options):
    return site_rule("clip", settings_for(**options), SIZE)


def play(actors, seconds, rule=None, **playing):
    def measured():
        for scene in scenes(actors, seconds, **playing):
            cast = [actors[track_id - 1] for track_id in scene.tracks.tracker_id]
            doing = [actor.doing(scene.time_s) if isinstance(actor, Plant) else "covered" for actor in cast]
            motion, travel = np.array([MEASURES[state] for state in doing], float).reshape(-1, 2).T
            scene.tracks.data |= {"motion": motion, "travel": travel}
            yield scene

    return events_from([rule or rule_for()], measured())


def data_of(events, kind):
    return [event.data for event in events if event.type == kind]
