import re

import pytest

from pipeline.cli.forecast import print_forecast
from pipeline.config.loading import load_settings
from pipeline.engine.dry_run import forecast
from tests.footage import ColourDetector
from tests.pipeline.batch.archives import LINES, archive, outcome, start


def dry_run(footage, out, detector=None, **options):
    settings = load_settings(None, {"sources": [footage], "out": out, "lines": LINES, **options})
    return forecast(settings, detector=detector or ColourDetector())


def test_it_lists_the_work_writes_nothing_and_foresees_the_disk_use(tmp_path, capsys):
    footage, out = archive(tmp_path / "in", [f"{number}.mp4" for number in range(9)]), tmp_path / "out"
    found = dry_run(footage, out)
    assert not out.exists() and found.video and found.time_s > 0
    print_forecast(found)
    printed = capsys.readouterr().out
    assert re.search(r"^8 +0:00:04 .* new .*8\.mp4$", printed, re.M) and "9, with 0:00:36" in printed

    start(footage, out, video=True).wait()
    # At this size, the report and the store are mostly their fixed parts.
    written = sum(
        file.stat().st_size
        for file in out.rglob("*")
        if file.is_file() and file.suffix not in (".html", ".db")
    )
    assert found.disk_bytes == pytest.approx(written, rel=0.25)


def test_finished_files_are_no_work(tmp_path):
    footage, out = archive(tmp_path / "in", ["a.mp4"], seconds=1), tmp_path / "out"
    start(footage, out).wait()
    before = outcome(out)
    assert dry_run(footage, out, video=False).disk_bytes == 0
    archive(footage, ["b.mp4"], seconds=2)
    assert [(e.name, e.left_s) for e in dry_run(footage, out, video=False).entries] == [("a", None), ("b", 2)]
    assert outcome(out) == before


def test_an_unreadable_file_is_told_and_the_trial_is_no_longer_than_the_run(tmp_path):
    footage = archive(tmp_path / "in", ["a.mp4"], seconds=1)
    (footage / "empty.mp4").touch()
    found = dry_run(footage, tmp_path / "out", trial := ColourDetector(), video=False)
    start(footage, tmp_path / "out", detector=(real := ColourDetector())).wait()
    assert trial.calls == real.calls
    assert [bool(entry.error) for entry in found.entries] == [False, True] and found.tried_s == pytest.approx(
        1
    )
