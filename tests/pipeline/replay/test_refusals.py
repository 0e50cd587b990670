"""What a replay will not do, and what it does with a damaged history."""

import shutil
import subprocess
import sys

import pytest

from pipeline.errors import UsageError
from sinks.history import tracks
from tests.command import finished
from tests.footage import write_clip
from tests.pipeline.replay.replaying import config, replay, run, sources
from tests.pipeline.streams.watching import GATE

TRACKED = {"classes": ["car", "truck"], "masks": {"sky": [0, 0, 1, 0, 1, 0.05]}}
COUNTS = {"gate": {"down": {"car": 2}, "up": {"truck": 2}}}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "road.mp4", seconds=8, rate=10)


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory, clip):
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracks, "PART_S", 2.0)
        return run(clip, folder / "out", config=config(folder, **TRACKED))


@pytest.fixture
def out(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "out")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"model": "yolo11s"}, "the model was ColourDetector, now yolo11s"),
        ({"confidence": 0.5}, "confidence was the default, now 0.5"),
        ({"every_frame": True}, "every_frame was off"),
        ({"classes": ["car"]}, "classes were car,truck, now car"),
        ({"classes": None}, "classes were car,truck, now all"),
        ({"machines": ["truck"]}, "machines were none, now truck"),
        ({"masks": {}}, "mask 'sky' is gone"),
        ({"masks": {"sky": [0, 0, 1, 0, 1, 0.1]}}, "mask 'sky' has moved"),
    ],
)
def test_what_changes_the_tracks_is_refused(out, tmp_path, change, reason):
    with pytest.raises(UsageError, match=f"{reason}.*fresh run"):
        replay(out, config(tmp_path, **TRACKED | change))
    assert not (out / "replays").exists()


def test_the_same_things_said_another_way_are_no_change(out, tmp_path):
    rules = config(tmp_path, classes="Truck, CAR", masks={"top": [0, 0, 320, 0, 320, 9]}, lines=GATE)
    assert sources(replay(out, rules))[0]["counts"] == COUNTS


def test_what_the_run_had_from_options_need_not_be_repeated(clip, tmp_path):
    out = run(clip, tmp_path / "out", **TRACKED)
    assert sources(replay(out, config(tmp_path, lines=GATE)))[0]["counts"] == COUNTS


def test_a_config_may_give_one_source_its_own_rules(clip, tmp_path):
    (folder := tmp_path / "footage").mkdir()
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(clip, folder / name)
    rules = config(tmp_path, sources=[{"input": "footage/b.mp4", "lines": GATE}])
    assert [each["counts"] for each in sources(replay(run(folder, tmp_path / "out"), rules))] == [{}, COUNTS]


def test_nothing_is_overwritten_or_added_to(out, clip):
    before = contents(out)
    first = replay(out, lines=GATE)
    kept = contents(first)
    assert (first, replay(out, lines=GATE)) == (out / "replays/1", out / "replays/2")
    for taken in (out, first):
        with pytest.raises(UsageError, match="overwrites nothing"):
            replay(out, out=taken, lines=GATE)
    assert before.items() <= contents(out).items() and contents(first) == kept
    with pytest.raises(UsageError, match="those of a replay"):
        run(clip, first, lines=GATE, **TRACKED)


@pytest.mark.parametrize("kind", ["frames", "boxes"])
@pytest.mark.parametrize("damage", [lambda data: data[:-40], lambda data: data[:60] + bytes(40) + data[100:]])
def test_a_damaged_part_is_told_and_the_rest_replayed(out, kind, damage):
    path = out / f"history/road/000000002000.{kind}.parquet"
    path.write_bytes(damage(path.read_bytes()))
    [source] = sources(replay(out, lines=GATE))
    assert (source["status"], source["counts"]["gate"]["up"]) == ("partial", {"truck": 1})
    assert "2 s of it, first at 0:02" in source["error"]


def test_without_tracks_it_says_so(clip, tmp_path):
    out = run(clip, tmp_path / "out", history={"tracks": False, "pictures": False})
    assert [path.name for path in (out / "history/road").iterdir()] == ["about.json"]
    with pytest.raises(UsageError, match="no stored tracks"):
        replay(out, lines=GATE)


def test_a_newer_format_is_refused(out):
    about = out / "history/road/about.json"
    about.write_text(about.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(UsageError, match="newer Scenewatch"):
        replay(out, lines=GATE)


def test_the_command(out):
    status, output, _ = finished("replay", out, "--line", "gate=0,90,320,90")
    assert status == 0 and "gate down: 2" in output and (out / "replays/1/report.html").exists()
    status, _, log = finished("replay", out, "--classes", "car")
    assert (status, len(log.splitlines())) == (2, 1) and "fresh run" in log


def test_it_loads_neither_a_decoder_nor_a_detector():
    heavy = {"av", "supervision", "scipy", "openvino", "torch", "pyarrow"}
    code = f"import sys, pipeline.replay.job, pipeline.cli.display; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
