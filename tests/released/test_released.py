"""What each release stored still opens, and its unfinished runs go on from their checkpoints."""

import json
import logging
import tarfile
from pathlib import Path

import pytest

from pipeline.checkpoint.names import find, slots_of
from pipeline.config.loading import load_settings
from sinks.report import write_report
from sinks.store import Store
from sinks.store.outbox import Outbox
from tests.audit import folder_faults, stored
from tests.comparing import timing
from tests.pipeline.replay import replaying
from tests.released.making import RUNS, SECONDS, start, stop_halfway


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda archive: archive.name)
def released(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_configs_load(released, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", "secret")
    loaded = {config.stem: load_settings(config, {}) for config in released.glob("*.yaml")}
    assert loaded["road"].lines and loaded["foggy-road"].incidents and loaded["cameras"].sources
    assert loaded["construction-site"].model == "site"


@pytest.mark.parametrize("name", RUNS)
def test_a_stopped_run_goes_on_from_its_checkpoint(released, name, caplog):
    caplog.set_level(logging.INFO)
    out = released / name
    before = stored(out)
    [source] = start(released, name).wait()["sources"]
    [unbroken] = start(released, name, out=released / "unbroken").wait()["sources"]

    assert "continues from" in caplog.text
    assert (source["status"], source["frames"], source["counts"]) == ("ok", SECONDS * 10, unbroken["counts"])
    assert stored(out)[: len(before)] == before and not folder_faults(out)
    kinds = [[event["type"] for event in replaying.events(folder)] for folder in (out, released / "unbroken")]
    assert kinds[0] == kinds[1]
    assert all(len(timing(video)) == SECONDS * 10 for video in out.glob("*.mp4"))
    with Store(out) as store:
        assert Outbox(store, "kafka").depth() == len(kinds[0])


@pytest.mark.parametrize("name", RUNS)
def test_saved_classes_have_the_attributes_that_were_released(released, name):
    """Or the class has a default for the new one."""
    stop_halfway(released, name, out=released / "now")
    then, now = (attributes_in(released / folder) for folder in (name, "now"))
    both = then.keys() & now.keys()
    assert len(both) > 30
    changed = {(kind, name) for kind in both for name in then[kind] ^ now[kind]}
    assert not {(kind, name) for kind, name in changed if name in slots_of(kind) or not hasattr(kind, name)}


def attributes_in(out):
    with Store(out) as store:
        checkpoint = store.checkpoint(store.records()[0]["name"])
    found, nodes = {}, [json.loads(checkpoint.split(b"\n")[3])]
    for node in nodes:
        if node[:1] == ["object"]:
            found.setdefault(find(node[1]), set()).update(node[2])
        nodes += [part for part in node if isinstance(part, list)]
    return found


def test_history_is_replayed_and_reported(released):
    out = released / "road"
    [source] = replaying.sources(replaying.replay(out, lines={"low": [0, 0.6, 1, 0.6]}))
    assert source["counts"]["gate"] == replaying.sources(out)[0]["counts"]["gate"]
    assert source["counts"]["low"]["down"] == {"car": 3}
    (out / "report.html").unlink()
    write_report(out)
    assert "gate" in (out / "report.html").read_text("utf-8")
