from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.sources.recorder_names import named_time
from pipeline.sources.start_time import start_of

BERLIN = ZoneInfo("Europe/Berlin")
EXPORTED = {"creation_time": "2027-02-01T10:00:00.000000Z"}


def start(name, metadata=None, zone=BERLIN):
    found = start_of(Path("/footage", name), metadata or {}, zone)
    return found and found.isoformat().removesuffix("+00:00")


@pytest.mark.parametrize(
    ("name", "utc"),
    [
        ("20270103_081502.mp4", "07:15:02"),
        ("VID_20270103_081502.MP4", "07:15:02"),
        ("ch01_20270103081502.mp4", "07:15:02"),
        ("192.168.1.64_01_20270103081502123.mp4", "07:15:02.123000"),
        ("NVR_ch1_main_20270103081502_20270103083000.dav", "07:15:02"),
        ("RecM01_20270103_081502_083000_6D28808_1A468F9.mp4", "07:15:02"),
        ("2027_0103_081502_001.MP4", "07:15:02"),
        ("2027-01-03T08-15-02.mp4", "07:15:02"),
        ("2027-01-03_08-15-02-250000.mp4", "07:15:02.250000"),
        ("2027-01-03_08-15-02-front.mp4", "07:15:02"),
        ("Gate 2027-01-03 08.15.02 PM.mov", "19:15:02"),
        ("vlc-record-2027-01-03-08h15m02s.ts", "07:15:02"),
        ("2027-01-03/08-15-02.mp4", "07:15:02"),
        ("2027-01-03/001/dav/08/08.15.02-08.30.00[R][0@0][0].dav", "07:15:02"),
        ("2027-01-03/08/gate/15.02.mp4", "08:15:02"),
        ("Cam1.20270103_081502Z.mp4", "08:15:02"),
        ("2027-01-03T08:15:02+05:30.mkv", "02:45:02"),
        ("PXL_20270103_081502123.mp4", "08:15:02.123000"),
        ("20270103_081502_zone2.mp4", "07:15:02"),
    ],
)
def test_recorders_names(name, utc):
    assert start(name) == f"2027-01-03T{utc}"


@pytest.mark.parametrize(
    "name",
    [
        "road.mp4",
        "2027-01-03.mp4",
        "20270103_0815.mp4",
        "03-01-2027_08-15-02.mp4",
        "stock-1456789012-640.mp4",
        "20271303_081502.mp4",
        "20270103_251502.mp4",
        "19700101_000512.mp4",
        "20000101_000000.mp4",
        "920270103081502.mp4",
        "20270103_081502/road.mp4",
        "2027-01-03/000123.mp4",
        "20271031_023000.mp4",
        "20270328_023000.mp4",
    ],
)
def test_nothing_is_guessed(name):
    assert start(name) is None


def test_a_local_time_needs_a_zone():
    assert start_of(Path("20270103_081502.mp4"), {}, None) == datetime(2027, 1, 3, 8, 15, 2)
    assert start("road.avi", {"creation_time": "2027-07-03 08:15:02"}) == "2027-07-03T06:15:02"


def test_the_name_comes_before_the_metadata():
    assert start("20270103_081502.mp4", EXPORTED) == "2027-01-03T07:15:02"
    phone = EXPORTED | {"com.apple.quicktime.creationdate": "2027-01-03T08:15:02+0100"}
    assert start("IMG_0001.MOV", phone) == "2027-01-03T07:15:02"


def test_the_metadata_gives_a_name_its_zone_only_where_the_two_agree():
    assert start_of(Path("20270103_081502.mp4"), EXPORTED, None) == datetime(2027, 1, 3, 8, 15, 2)
    assert start_of(Path("20270201_104100.mp4"), EXPORTED, None).tzinfo is None
    assert start("20270201_153002.mp4", EXPORTED, zone=None) == "2027-02-01T10:00:00"
    assert start("20271031_023000.mp4", EXPORTED) is None
    assert start("20271031_023000.mp4", {"creation_time": "2027-10-31T01:30:00Z"}) == "2027-10-31T01:30:00"


@pytest.mark.parametrize("text", ["1970-01-01T00:00:00.000000Z", "2027-01-03", "noon: about", ""])
def test_metadata_without_a_real_time_is_ignored(text):
    assert start("road.mp4", {"creation_time": text}) is None


@given(
    st.datetimes(datetime(2002, 1, 1), datetime(2099, 1, 1)),
    st.sampled_from(["%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%Y-%m-%d_%H-%M-%S", "%Y-%m-%d/%H.%M.%S"]),
)
def test_any_time_is_read_back(time, layout):
    found = start_of(Path(f"/cam 7/{time.strftime(layout)}.mp4"), {}, UTC)
    assert found == time.replace(microsecond=0, tzinfo=UTC)


@given(st.text("0123456789-_. /TZ+:PM", max_size=40))
def test_no_name_is_an_error(name):
    found = named_time(Path(f"/20270103{name}x.mp4"))
    assert found is None or 1900 <= found.time.year < 2100
