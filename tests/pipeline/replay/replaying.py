"""Runs and replays, with their results in a form that can be compared."""

import json

import yaml

import scenewatch
from pipeline.replay.job import Replay
from sinks.store import Store
from tests.audit import stored
from tests.footage import ColourDetector


def run(source, out, detector=None, **settings):
    scenewatch.run(source, out=out, detector=detector or ColourDetector(), video=False, **settings).wait()
    return out


def config(folder, **settings):
    (path := folder / "rules.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    return path


def replay(folder, config=None, out=None, **options):
    with Store(folder) as store:
        job = Replay(store, config, options, out)
        job.run()
    return job.out


def events(out):
    """Without ids and evidence, which a replay does not make."""
    found = [json.loads(body) | {"id": None} for body in stored(out)]
    for event in found:
        event["data"] = {k: v for k, v in event["data"].items() if not k.startswith(("snapshot", "clip"))}
    return sorted(found, key=lambda event: event["source"])


def sources(out):
    return json.loads((out / "summary.json").read_text("utf-8"))["sources"]


def assert_same(replayed, fresh):
    assert events(replayed) == events(fresh)
    assert sources(replayed) == sources(fresh)
