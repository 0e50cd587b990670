"""Inputs from a real S3 server."""

import pytest

import scenewatch
from pipeline.batch.worker.lengths import stated_length_s
from pipeline.config.loading import load_settings
from pipeline.planning.inputs import find_inputs
from pipeline.sources.object_store import StoredObject
from tests.footage import ColourDetector
from tests.pipeline.batch.archives import archive, outcome, start, statuses
from tests.pipeline.replay.replaying import events, replay
from tests.servers.object_store import SECRET, ObjectStore, require_object_store

CLIPS = ["north/1.mp4", "south/1.mp4", "south/tôt [2] #%41.mp4"]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return archive(tmp_path_factory.mktemp("in"), CLIPS)


@pytest.fixture(scope="module")
def store(tmp_path_factory, footage):
    require_object_store()
    with pytest.MonkeyPatch.context() as variables:
        variables.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with ObjectStore(tmp_path_factory.mktemp("weed")) as server:
            server.files.mkdir("footage")
            for name in CLIPS:
                server.files.pipe_file(f"footage/may/{name}", (footage / name).read_bytes())
            for name in ("may/north/1.xml", "may/.trash/0.mp4", "mayday.mp4"):
                server.files.pipe_file(f"footage/{name}", b"not video")
            yield server


def test_a_bucket_gives_what_a_folder_gives_and_is_continued(store, footage, tmp_path):
    def run_on_bucket(**options):
        (run := start("s3://footage/may", tmp_path / "out", storage=store.storage, **options)).wait()
        return run

    start(footage, tmp_path / "local").wait()
    run = run_on_bucket(workers=1)
    assert outcome(run.out) == outcome(tmp_path / "local")
    moved = {"lines": {"gate": [0, 0.4, 1, 0.4]}}
    replayed = events(replay(run.out, out=tmp_path / "replayed", **moved))
    assert replayed == events(replay(tmp_path / "local", **moved)) != events(run.out)
    assert run.summary["sources"][0]["input"] == "s3://footage/may/north/1.mp4"
    assert sorted(run.summary["skipped"]) == ["hidden", "not video or an image"]
    assert not any(SECRET.encode() in file.read_bytes() for file in run.out.rglob("*") if file.is_file())

    assert run_on_bucket(detector=(detector := ColourDetector())).ok and detector.calls == 0
    store.files.pipe_file("footage/may/north/1.mp4", (footage / CLIPS[0]).read_bytes() + b"more")
    with pytest.raises(scenewatch.UsageError, match="content changed"):
        run_on_bucket()


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("may/*/1.mp4", CLIPS[:2]), ("may/s*", CLIPS[1:]), (f"may/{CLIPS[2]}", CLIPS[2:])],
)
def test_objects_are_named_or_matched_and_measured_in_place(store, pattern, expected):
    inputs = find_inputs(
        load_settings(None, {"sources": [f"s3://footage/{pattern}"], "storage": store.storage})
    )
    assert [found.shown for found in inputs] == [f"s3://footage/may/{name}" for name in expected]
    assert stated_length_s(inputs[-1].location) == 4


def test_an_object_that_vanishes_fails_alone(store, footage, tmp_path):
    store.files.pipe_file("footage/gone.mp4", b"soon")
    run = start(["s3://footage/gone.mp4", footage / CLIPS[0]], tmp_path, storage=store.storage)
    store.files.rm_file("footage/gone.mp4")
    run.wait()
    assert statuses(run) == {"gone": "failed", "1": "ok"}


@pytest.mark.parametrize(
    ("url", "secret", "message"),
    [
        ("s3://footage/may", "wrong-secret", "Cannot list s3://footage/may"),
        ("s3://footage/june", SECRET, "No videos or images"),
        ("s3://key:wrong/secret@footage/may", SECRET, "has a login"),
    ],
)
def test_a_wrong_bucket_or_key_is_refused_without_the_secret(store, tmp_path, url, secret, message):
    with pytest.raises(scenewatch.UsageError, match=message) as refusal:
        start(url, tmp_path, storage=store.storage | {"secret": secret})
    assert "secret" not in str(refusal.value)


def test_a_key_cannot_lead_out_of_the_scratch_folder():
    assert str(StoredObject("s3://b/../..//x/..\\a.mp4", 1, "", {}).path) == "b/x/a.mp4"
