"""The same --out, with an archive or settings that have changed."""

import logging
import os

import pytest

import scenewatch
from pipeline.planning import fingerprint
from tests.footage import ColourDetector, write_clip
from tests.pipeline.batch.archives import archive, outcome, start, statuses


@pytest.fixture
def done(tmp_path):
    start(archive(tmp_path / "in", ["north/1.mp4", "south/1.mp4"], seconds=2), tmp_path / "out").wait()
    return tmp_path / "in", tmp_path / "out"


def test_new_files_are_taken_up_and_finished_ones_are_not_even_read(done, monkeypatch):
    footage, out = done
    before, read, content = outcome(out), [], fingerprint.content
    monkeypatch.setattr(fingerprint, "content", lambda file: read.append(file.parent.name) or content(file))
    archive(footage, ["east/1.mp4"], seconds=1)
    (run := start(footage, out)).wait()
    assert statuses(run) == {"north-1": "ok", "south-1": "ok", "east-1": "ok"} and read == ["east"]
    assert outcome(out)["north-1"] == before["north-1"]


def test_a_moved_or_touched_archive_is_not_counted_twice(done):
    footage, out = done
    before, detector = outcome(out), ColourDetector()
    os.utime(footage / "north/1.mp4")
    start(footage, out, detector=detector).wait()
    start(footage.rename(footage.with_name("elsewhere")), out, detector=detector).wait()
    assert outcome(out) == before and detector.calls == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"classes": "car"},
            r"its classes changed since \(classes was unset, now \[car\]\)\. Give a new --out",
        ),
        ({"confidence": 0.5}, r"its model changed since \(confidence was unset, now 0.5\)"),
        ({"detector": type("Other", (ColourDetector,), {})()}, "model was ColourDetector, now Other"),
        ({"lines": {"gate": [0, 0.4, 1, 0.4]}}, r"lines was .*0\.5.*, now .*0\.4.*scenewatch replay"),
    ],
)
def test_changed_settings_are_refused_with_what_differs(done, options, message):
    before = outcome(done[1])
    with pytest.raises(scenewatch.UsageError, match=message):
        start(*done, **options)
    assert outcome(done[1]) == before


def test_a_changed_file_is_refused_even_with_its_old_size_and_date(done):
    clip = done[0] / "south/1.mp4"
    status, data = clip.stat(), clip.read_bytes()
    clip.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(clip, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(scenewatch.UsageError, match=r"south.1\.mp4, but its content changed .* new --out"):
        start(*done)


def test_what_may_differ_is_said(done, caplog, monkeypatch):
    footage, out = done
    monkeypatch.setattr(logging.getLogger("pipeline"), "handlers", [caplog.handler])
    start(footage, out, every_frame=True).wait()
    assert "begun without --every-frame" in caplog.text and "other settings" not in caplog.text
    start(write_clip(footage.parent / "other.mp4", seconds=1), out, classes="car").wait()
    assert "also holds results made with other settings" in caplog.text
