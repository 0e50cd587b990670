from pathlib import Path

import pytest

from pipeline.errors import UsageError
from pipeline.sources.series import group


def grouped(folder, names):
    series, alone = group(folder / name for name in reversed(names))
    named = {each.name: [path.relative_to(folder).as_posix() for path in each.paths] for each in series}
    assert len(named) == len(series)
    return named, len(alone)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("gate", ["gate_20270103_235900.mp4", "gate_20270104_000000.MP4"]),
        ("north", ["north/2027-01-03/20270103_235900_A1B2.mkv", "north/2027-01-04/20270104_000000_FFAC.mkv"]),
        ("north", ["north/2027/01/03/20270103_235900.mp4", "north/2027/01/04/20270104_000000.mp4"]),
        ("north", ["north/2027-01-03/23-59-00.mp4", "north/2027-01-04/00-00-00.mp4"]),
        ("yard", ["2027-01-03/08/yard/59.50.mp4", "2027-01-03/09/yard/00.00.mp4"]),
        ("ch1", ["ch1_20270103081500_20270103083000.dav", "ch1_20270103083000_20270103084500.dav"]),
        (
            "a",
            ["a_2027-01-03_08-15-00_2027-01-03_08-30-00.ts", "a_2027-01-04_08-30-00_2027-01-04_08-45-00.ts"],
        ),
        (
            "RecM01",
            ["RecM01_20270103_081500_083000_6D28808.mp4", "RecM01_20270103_083000_084500_5E1F2A0.mp4"],
        ),
        (
            "dav",
            [
                "2027-01-03/001/dav/08/08.45.00-09.00.00[R][0@0][0].dav",
                "2027-01-03/001/dav/09/09.00.00-09.15.00[M][0@0][0].dav",
            ],
        ),
        ("F", ["20270103_081500_0001F.mp4", "20270103_081600_0002F.mp4"]),
        ("out", ["out998.ts", "out999.ts", "out1000.ts"]),
        ("cam2_part", ["cam2_part9.mp4", "cam2_part10.mp4"]),
    ],
)
def test_one_cameras_segments_are_found_and_ordered(tmp_path, name, files):
    assert grouped(tmp_path, files) == ({name: files}, 0)


@pytest.mark.parametrize(
    "files",
    [
        ["ch01_20270103081500.mp4", "ch02_20270103081600.mp4"],
        ["north/20270103_081500.mp4", "south/20270103_081600.mp4"],
        ["2027-01-03_08-15-00-front.mp4", "2027-01-03_08-16-00-back.mp4"],
        ["20270103_081500_cam101.mp4", "20270103_081600_cam102.mp4"],
        ["20270103_081500_1.mp4", "20270103_081600_2.mp4"],
        ["20270103_081500_10.0.0.101.mp4", "20270103_081600_10.0.0.102.mp4"],
        ["20270103_081500_0001F.mp4", "20270103_081600_0002R.mp4"],
        ["2027-01-03/08/yard/15.00.mp4", "2027-01-03/08/gate/15.10.mp4"],
        ["2027-01-03/01/01-15-00.mp4", "2027-01-03/02/01-16-00.mp4"],
        ["cam1_seg001.ts", "cam2_seg002.ts"],
        ["cam001.mp4", "cam002.mp4"],
        ["site1.mp4", "site2.mp4"],
    ],
)
def test_different_cameras_stay_apart(tmp_path, files):
    series, alone = group(tmp_path / name for name in files)
    assert len(series) + len(alone) == 2


def test_the_key_outlasts_the_segments():
    first, later = (group([Path(f"gate/2027-01-0{day}/2027010{day}_120000.mp4")])[0][0] for day in (3, 4))
    assert first.key == later.key


def test_two_segments_with_one_start_are_refused(tmp_path):
    with pytest.raises(UsageError, match="begin at the same time"):
        group([tmp_path / "20270103_081500_1001.mp4", tmp_path / "20270103_081500_1002.mp4"])
