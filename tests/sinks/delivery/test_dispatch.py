import itertools
import logging
import random
import threading
import time
from types import SimpleNamespace

import pytest

from sinks.delivery import courier, dispatch
from sinks.delivery.destination import RefusedError, UnavailableError
from sinks.store.outbox import Outbox
from tests.servers import wait_until
from tests.sinks.making import event, numbers


class Fake:
    """`check` sees each call's event numbers first, and may raise."""

    title = "the fake"

    def __init__(self, check=lambda numbers: None, most_events=100):
        self.check, self.most_events, self.calls = check, most_events, []

    def send(self, events):
        self.check(sent := numbers(e.body for e in events))
        self.calls.append(sent)

    def close(self):
        pass

    @property
    def received(self):
        return [number for call in self.calls for number in call]


def fail(error):
    raise error


@pytest.mark.parametrize("seed", range(3))
def test_order_survives_outages_refusals_and_bugs(store, outbox, dispatch_to, seed):
    dice = random.Random(seed)
    refused = set(dice.sample(range(300), 5))

    def check(sent):
        if dice.random() < 0.2:
            raise dice.choice([UnavailableError("down"), KeyError("bug")])
        if refused & set(sent):
            raise RefusedError("too large")

    running = dispatch_to(fake := Fake(check))
    for start in range(0, 300, 50):
        store.commit([event(n) for n in range(start, start + 50)], {})
        running.notify()
    running.close()
    assert fake.received == [n for n in range(300) if n not in refused]
    assert numbers(e.body for e in outbox.refused(0, 100)) == sorted(refused)
    assert running.summary() == {"test": {"delivered": 295, "waiting": 0, "set_aside": 5, "error": None}}
    assert not running.ok


def test_a_refused_event_is_reported_and_tried_again_only_on_request(store, outbox, dispatch_to, caplog):
    store.commit([event(1)], {})
    dispatch_to(Fake(lambda _: fail(RefusedError("too large")))).close()
    assert f"{event(1).id} is set aside, as the fake refused it: too large" in caplog.text
    dispatch_to(fake := Fake()).close()
    assert fake.received == []
    dispatch_to(fake, retry_refused=True).close()
    assert (fake.received, outbox.refused_count()) == ([1], 0)


def test_a_backlog_is_read_in_bounded_pieces(store, dispatch_to):
    store.commit([event(n, label="x" * (200_000 if n >= 400 else 1)) for n in range(410)], {})
    dispatch_to(fake := Fake()).close()
    assert fake.received == list(range(410))
    assert max(map(len, fake.calls)) <= 100
    assert max(sum(n >= 400 for n in call) for call in fake.calls) == 2


def test_a_stop_gives_up_on_a_destination_that_hangs(store, dispatch_to, monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(dispatch, "PATIENCE_S", 0.1)
    store.commit([event(1), event(2)], {})
    released = threading.Event()
    running = dispatch_to(Fake(lambda _: released.wait()))
    running.close()
    released.set()
    assert not running.ok
    assert f"2 events wait for the fake (it did not answer). `scenewatch deliver {tmp_path}`" in caplog.text


def test_a_stop_waits_for_as_long_as_there_is_progress(store, dispatch_to, monkeypatch):
    clock = SimpleNamespace(now=0, thread_time=time.thread_time)
    clock.monotonic = lambda: clock.now
    for module in (dispatch, courier):
        monkeypatch.setattr(module, "time", clock)

    def slowly(_):
        clock.now += 0.9 * dispatch.PATIENCE_S
        time.sleep(0.06)

    store.commit([event(n) for n in range(5)], {})
    running = dispatch_to(fake := Fake(slowly, most_events=1))
    running.close()
    assert (running.ok, fake.received) == (True, list(range(5)))


def test_an_outage_is_logged_once_and_so_is_its_end(store, dispatch_to, caplog):
    caplog.set_level(logging.INFO, "sinks")
    store.commit([event(1)], {})
    tries = itertools.count()
    dispatch_to(Fake(lambda _: next(tries) < 10 and fail(UnavailableError("down")))).close()
    assert [caplog.text.count(words) for words in ("Cannot deliver to the fake: down", "has resumed")] == [
        1,
        1,
    ]


def test_one_destinations_outage_does_not_hold_up_another(store, outbox, dispatch_to):
    store.commit([event(n) for n in range(3)], {})
    dispatch_to(Fake(lambda _: fail(UnavailableError("down"))))
    Outbox(store, "other").register({})
    dispatch.Dispatch(store, {"other": (fake := Fake())}).close()
    assert (fake.received, outbox.depth()) == ([0, 1, 2], 3)


def test_types_that_a_destination_does_not_take_are_not_owed(store, outbox, dispatch_to):
    outbox.register({}, types=["dwell"])
    store.commit([event(1), event(2, type="dwell"), event(3)], {})
    assert outbox.depth() == 1
    dispatch_to(fake := Fake())
    wait_until(lambda: store.value("SELECT position FROM destinations") == 3)
    assert fake.received == [2]
