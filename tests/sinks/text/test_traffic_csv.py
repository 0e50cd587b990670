import csv
import uuid
from pathlib import Path
from unittest.mock import Mock

import pytest

from sinks.event import Event
from sinks.store import Store
from sinks.text.traffic_csv import TRAFFIC_NAME, TrafficCsv


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as store:
        yield store


def add(store, *minutes, line="gate"):
    for minute in minutes:
        start, end = (f"2027-01-03T08:{at:02}:00.000Z" for at in (minute, minute + 1))
        data = {"direction": "down", "count": minute, "start": start, "end": end}
        store.commit(
            [Event("traffic", line, label="car", data=data, id=str(uuid.uuid4()), source="north")], {}
        )


def rows(folder, *columns):
    with (folder / TRAFFIC_NAME).open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def test_there_is_no_file_without_traffic(store, tmp_path):
    TrafficCsv(store).catch_up()
    assert not (tmp_path / TRAFFIC_NAME).exists()


def test_a_restart_mends_a_file_cut_anywhere(store, tmp_path):
    add(store, 1, 2, 7, 8)
    TrafficCsv(store)
    whole = (path := tmp_path / TRAFFIC_NAME).read_bytes()
    for length in range(0, len(whole) + 1, 7):
        path.write_bytes(whole[:length])
        TrafficCsv(store)
        assert path.read_bytes() == whole


def test_time_between_two_runs_is_a_row_with_no_count(store, tmp_path):
    add(store, 1)
    TrafficCsv(store)
    table = TrafficCsv(store)
    add(store, 5, 6)
    table.catch_up()
    assert rows(tmp_path, "count", "offline_s") == [("1", ""), ("", "180.0"), ("5", ""), ("6", "")]


def test_a_file_removed_during_a_run_is_written_again_and_names_are_not_formulas(store, tmp_path):
    add(store, 1, line="=1+1")
    table = TrafficCsv(store)
    (tmp_path / TRAFFIC_NAME).unlink()
    table.catch_up()
    assert rows(tmp_path, "line") == [("'=1+1",)]


def test_a_file_that_a_spreadsheet_has_locked_catches_up_later(store, tmp_path, monkeypatch, caplog):
    table = TrafficCsv(store)
    add(store, 1)
    with monkeypatch.context() as locked:
        locked.setattr(Path, "open", Mock(side_effect=PermissionError(13, "locked")))
        table.catch_up()
    add(store, 2)
    table.catch_up()
    assert "locked" in caplog.text and rows(tmp_path, "count") == [("1",), ("2",)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda _: b"my,own\n1,2\n",
        lambda ours: ours.replace(b"\r\n", b",note\r\n"),
        lambda ours: ours.replace(b",", b";"),
    ],
)
def test_another_table_or_one_with_other_columns_is_left_alone(store, tmp_path, caplog, edit):
    add(store, 1)
    TrafficCsv(store)
    (path := tmp_path / TRAFFIC_NAME).write_bytes(edited := edit((tmp_path / TRAFFIC_NAME).read_bytes()))
    add(store, 2)
    TrafficCsv(store)
    assert path.read_bytes() == edited and "another table" in caplog.text


def test_a_row_that_a_person_added_stays(store, tmp_path):
    add(store, 1)
    TrafficCsv(store)
    with (tmp_path / TRAFFIC_NAME).open("ab") as file:
        file.write(b"total,,,,,,,,99\r\n")
    add(store, 2)
    TrafficCsv(store)
    assert rows(tmp_path, "count") == [("1",), ("99",), ("2",)]
