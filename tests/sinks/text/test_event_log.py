import os
import time

import pytest

from sinks.store.retention import expire
from sinks.text.event_log import EventLog
from tests.audit import logged
from tests.sinks.making import event, numbers


def test_a_cut_anywhere_is_repaired(store, tmp_path):
    store.commit([event(n, label="雾\n\u2028") for n in range(3)], {})
    EventLog(store)
    path = tmp_path / "events.jsonl"
    whole = path.read_bytes()
    assert numbers(whole.splitlines()) == [0, 1, 2]
    line = len(whole) // 3
    for cut in {*range(0, len(whole), 17), line - 1, line, line + 1, len(whole) - 1, len(whole)}:
        path.write_bytes(whole[:cut])
        EventLog(store)
        assert path.read_bytes() == whole


@pytest.mark.parametrize("tail", [bytes(5000), b"\0\0\n\0", b'{"id": \n', b"[1]\n\n", b"\xff\n"])
def test_what_a_power_cut_leaves_is_dropped(store, tmp_path, tail):
    store.commit([event(0)], {})
    EventLog(store)
    with (tmp_path / "events.jsonl").open("ab") as file:
        file.write(tail)
    store.commit([event(1)], {})
    EventLog(store)
    assert numbers(logged(tmp_path)) == [0, 1]


def test_rotation_keeps_every_line_once_in_files_within_the_size(store, tmp_path):
    for start in range(0, 200, 25):
        store.commit([event(n) for n in range(start, start + 25)], {})
        EventLog(store, rotate_bytes=2000).close()
    sizes = [path.stat().st_size for path in tmp_path.glob("*.jsonl")]
    assert len(sizes) > 15
    assert max(sizes) <= 2000
    assert numbers(logged(tmp_path)) == list(range(200))


def test_a_crash_in_mid_rotation_repeats_nothing_even_if_old_files_were_shipped(store, tmp_path):
    store.commit([event(n) for n in range(3)], {})
    EventLog(store, rotate_bytes=1)
    for path in tmp_path.glob("*.jsonl"):
        path.unlink()
    EventLog(store, rotate_bytes=1)
    assert numbers(logged(tmp_path)) == [2]


def test_retention_reaches_the_log(store, tmp_path):
    log = EventLog(store, rotate_bytes=10**6, daily=True)
    store.commit([event(0), event(1)], {})
    log.catch_up()
    expire(store, time.time() + 1000)
    os.utime(tmp_path / "events.jsonl", (0, time.time() - 86_400))
    store.commit([event(2)], {})
    log.catch_up()
    assert numbers(logged(tmp_path)) == [0, 1, 2]
    log.drop_expired()
    assert numbers(logged(tmp_path)) == [2]

    expire(store, time.time() + 1000)
    log.drop_expired()
    store.commit([event(3)], {})
    EventLog(store)
    assert numbers(logged(tmp_path)) == [3]
