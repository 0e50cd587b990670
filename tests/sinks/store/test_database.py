import sqlite3
import threading
from contextlib import closing

import pytest

from sinks.errors import OutputError
from sinks.store import Store
from tests.sinks.making import event


def test_events_and_records_are_committed_together_or_not_at_all(store):
    store.commit([event(1)], {"north": {"frames": 1}})
    with pytest.raises(TypeError):
        store.commit([event(2)], {"north": {"frames": object()}})
    store.commit([event(3)], {})
    assert store.after(0, 10) == [(1, event(1).to_json()), (2, event(3).to_json())]
    assert store.records() == [{"frames": 1}]


def test_a_folder_without_a_store_is_left_alone(tmp_path):
    with pytest.raises(OutputError, match="holds no results"):
        Store(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "events.db").write_text("my notes\n" * 100)
    with pytest.raises(OutputError, match="not an event store"):
        Store(tmp_path, create=True)


def test_another_programs_database_is_not_changed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "events.db")) as other:
        other.execute("CREATE TABLE events (title)")
    before = (tmp_path / "events.db").read_bytes()
    with pytest.raises(OutputError, match="another program's"):
        Store(tmp_path, create=True)
    assert (tmp_path / "events.db").read_bytes() == before


def test_a_newer_format_is_refused(store, tmp_path):
    store.rows("PRAGMA user_version = 2")
    with pytest.raises(OutputError, match="Upgrade"):
        Store(tmp_path)


def test_a_store_that_was_killed_while_being_made_is_finished(tmp_path):
    (tmp_path / "events.db").touch()
    with Store(tmp_path, create=True) as store:
        assert (store.last_position(), store.value("PRAGMA journal_mode")) == (0, "wal")


def test_a_read_only_archive_can_be_read(tmp_path, monkeypatch):
    (folder := tmp_path / "50% of #1?").mkdir()
    with Store(folder, create=True) as store:
        store.commit([event(1)], {})
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions would not stop root.
    with Store(folder) as store:
        assert len(store.after(0, 10)) == 1
        assert [path.name for path in folder.iterdir()] == ["events.db"]


def test_no_connection_starts_a_write_while_another_is_in_one(store, tmp_path):
    """SQLite's own lock does not cover the checkpoint that ends a commit."""
    entered = threading.Event()

    def write():
        with Store(tmp_path) as other, other.transaction():
            entered.set()

    with store.transaction():
        (thread := threading.Thread(target=write)).start()
        assert not entered.wait(0.2)
    thread.join()
    assert entered.is_set()


def test_a_frozen_reader_keeps_its_view_and_holds_up_no_writer(store, tmp_path):
    with Store(tmp_path) as reader:
        reader.freeze()
        assert reader.last_position() == 0
        store.commit([event(1)], {})
        assert (reader.last_position(), store.last_position()) == (0, 1)
