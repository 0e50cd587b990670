import codecs
import csv
import json
import signal
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.cli.main import app
from pipeline.errors import UsageError
from pipeline.results.times import moment
from sinks.event import timestamp
from sinks.store import Store
from sinks.store.outbox import Outbox
from tests.command import started
from tests.sinks.making import event, numbers

NOW = datetime(2027, 1, 3, 12, tzinfo=UTC)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as opened:
        events = [
            event(0, type="crossing", label="car", rule="gate", time="2020-01-01T08:00:00.000Z"),
            event(1, type="crossing", label="雾", source="a, b", time="2020-01-01T09:00:00.000Z"),
            event(2, type="track", label="=1+1", source="south"),
            event(3, type="dwell", label="car", time=timestamp(datetime.now(UTC))),
        ]
        opened.commit(events, {e.source: {} for e in events})
        Outbox(opened, "kafka").advance(3, "too large")
        yield opened


@pytest.fixture
def printed(store, tmp_path, capfd):
    def run(*options):
        app(["events", str(tmp_path), *map(str, options)], standalone_mode=False)
        return capfd.readouterr().out

    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [0, 1, 2, 3]),
        (["--type", "crossing,track"], [0, 1, 2]),
        (["--type", "crossing", "--label", "car"], [0]),
        (["--source", "a, b", "--source", "south"], [1, 2]),
        (["--rule", "gate"], [0]),
        (["--label", "' OR 1=1 --"], []),
        (["--since", "2020-01-01T10:00+01:00"], [1, 3]),
        (["--until", "2020-01-01T09:00Z"], [0]),
        (["--since", "2d"], [3]),
        (["--last", "2"], [2, 3]),
        (["--set-aside"], [2]),
    ],
)
def test_filters(printed, options, expected):
    assert numbers(printed(*options).splitlines()) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--source", "nroth"], "Did you mean 'north'"),
        (["--since", "last week"], "is not a time"),
        (["--since", "1h", "--until", "2h"], "Swap them"),
    ],
)
def test_mistakes_are_explained(printed, options, message):
    with pytest.raises(UsageError, match=message):
        printed(*options)


def test_a_csv_file_opens_in_spreadsheets_and_overwrites_nothing(printed, tmp_path):
    printed("-o", path := tmp_path / "report.CSV")
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert [row["label"] for row in rows] == ["car", "雾", "'=1+1", "car"]
    with pytest.raises(UsageError, match="File exists"):
        printed("-o", path)


def test_following_prints_new_matches_until_interrupted(store, tmp_path):
    with started("events", tmp_path, "--follow", "--last", "1", "--label", "car") as process:
        assert json.loads(next(process.stdout))["frame"] == 3
        store.commit([event(4), event(5, label="car")], {})
        assert json.loads(next(process.stdout))["frame"] == 5
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_pipe_gets_plain_utf_8_and_may_close_early(store, tmp_path):
    store.commit([event(n) for n in range(5000)], {})
    with started("events", tmp_path, "--format", "csv", PYTHONIOENCODING="ascii") as process:
        header, _, foggy = (next(process.stdout) for _ in range(3))
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert (header[:3], "雾" in foggy) == ("id,", True)


@given(st.text("0123456789-:.+TZsmhd ", max_size=26) | st.text())
def test_any_text_is_a_timestamp_or_a_usage_error(text):
    try:
        stamp = moment(text, NOW)
    except UsageError as error:
        assert "\n" not in str(error)
    else:
        assert moment(stamp, NOW) == stamp


@given(st.integers(0, 10**4))
def test_ages_count_back_from_now(days):
    ages = (f"{days}d", f"{days * 24}h", f"{days * 1440}m", f"{days * 86_400}s")
    assert {moment(age, NOW) for age in ages} == {timestamp(NOW - timedelta(days))}


def test_a_name_that_no_event_has_is_pointed_out(printed, caplog):
    assert numbers(printed("--type", "crossings,track").splitlines()) == [2]
    assert caplog.messages == ["No event so far has the type 'crossings'. Did you mean 'crossing'?"]


def test_the_store_itself_may_stand_for_its_folder(store, capfd):
    app(["events", str(store.path), "--last", str(10**30)], standalone_mode=False)
    assert numbers(capfd.readouterr().out.splitlines()) == [0, 1, 2, 3]
