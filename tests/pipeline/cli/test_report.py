"""The report of a real run, from the command line and in a browser."""

import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from pipeline.cli.main import app
from pipeline.errors import UsageError
from sinks.jpeg import decoded
from sinks.report.sections import audit
from tests.footage import COLOURS, write_clip
from tests.pipeline.replay.replaying import replay, run
from tests.pipeline.streams.watching import GATE
from tests.sinks.report.reading import Report, content


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    clip = write_clip(folder / "gate_20270103_120000.mp4", seconds=44, rate=10)
    return run(clip, folder / "out", lines=GATE, timezone="Europe/Berlin")


def page(path):
    return Report(path.read_text("utf-8"))


def command(out, *arguments):
    result = CliRunner().invoke(app, ["report", str(out), *map(str, arguments)], catch_exceptions=False)
    return page(out / result.output.strip())


def ringed(report):
    """The class that the scan shows under each ring."""
    found = []
    for tag, attributes in report.elements:
        if tag == "image":
            scan, size = decoded(content(attributes["href"])), attributes
        elif tag == "circle":
            row = int(attributes["cy"]) * scan.shape[0] // int(size["height"])
            column = int(attributes["cx"]) * scan.shape[1] // int(size["width"])
            pixel = scan[row, column].astype(int)
            found += [label for label, colour in COLOURS.items() if np.abs(pixel - colour).max() < 70]
    return found


def test_a_run_ends_with_a_report_in_which_every_crossing_is_ringed(out):
    report = page(out / "report.html")
    assert report.figure("crossings counted") == "22" and ringed(report) == ["car", "truck"] * 11
    assert "3 Jan 2027, 12:00:00 to 12:00:44 (Europe/Berlin)" in report and "All of the footage" in report


def test_the_heat_lies_on_the_lanes(out):
    image = decoded(content(page(out / "report.html").all("image")[0]["href"])).astype(int)
    warmth = (image[..., 2] - image[..., 0])[20:160].mean(axis=0)
    assert min(warmth[100], warmth[220]) > 50 > abs(warmth[160]) * 5


def test_long_footage_is_sampled_and_says_so(out, tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "_MOST_STRIPS", 2)
    report = command(out, "-o", tmp_path / "sample.html")
    assert f"with every crossing in it: {len(ringed(report))} of 22" in report


@pytest.mark.parametrize("times", [("2027-01-03T12:00:08", "2027-01-03T11:00:16Z"), ("0:08", "0:00:16")])
def test_a_range_leaves_the_whole_report_alone(out, times):
    report = command(out, "--since", times[0], "--until", times[1])
    assert report.figure("crossings counted") == "4" and ringed(report) == ["car", "truck"] * 2
    assert page(out / "report.html").figure("crossings counted") == "22"


def test_a_replay_has_scans_only_for_lines_that_lie_where_they_did(out, tmp_path):
    lines = {"renamed": "320,90,0,90", "gate": "0,50,320,50"}
    report = page(replay(out, out=tmp_path / "replay", lines=lines) / "report.html")
    assert len(ringed(report)) == 22 and "No scan is stored for this line" in report


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--since", "noon"], "is not a time"),
        (["--since", "0:10", "--until", "2h"], "must both be"),
        (["--since", "0:10", "--until", "0:05"], "Swap them"),
        (["--source", "gait"], "no source 'gait'"),
        (["--timezone", "Europe/Berlinn"], "Europe/Berlin"),
        (["-o", "events.db"], "is not a report"),
        (["-o", "absent/report.html"], "no folder"),
    ],
)
def test_mistakes(out, monkeypatch, arguments, told):
    monkeypatch.chdir(out)
    with pytest.raises(UsageError, match=told):
        command(out, *arguments)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_browser_it_fits_a_phone_fetches_nothing_and_downloads(out):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_viewport_size({"width": 360, "height": 700})
        told, fetched = [], []
        tab.on("console", lambda message: told.append(message.text))
        tab.on("request", lambda request: fetched.append(request.url))
        tab.goto(address := (out / "report.html").as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        with tab.expect_download() as download:
            tab.get_by_text("count-totals.csv").click()
        assert "gate,down,11,11,0" in download.value.path().read_text("utf-8-sig")
        assert (told, [url for url in fetched if not url.startswith("data:")]) == ([], [address])
