import time

from sinks.store.outbox import Outbox
from sinks.store.retention import expire
from tests.sinks.making import event, numbers

FUTURE = time.time() + 10**6


def kept(store):
    return numbers(body for _, body in store.after(0, -1))


def test_only_old_events_go(store):
    store.commit([event(n) for n in range(1, 6)], {})
    with store.transaction() as connection:
        connection.execute("UPDATE events SET stored_at = stored_at - 1000 WHERE position <= 2")
    expire(store, time.time() - 900)
    assert kept(store) == [3, 4, 5]


def test_nothing_goes_that_any_destination_is_owed_or_refused(store):
    store.commit([event(n) for n in range(1, 9)], {})
    kafka, webhook = Outbox(store, "kafka"), Outbox(store, "webhook")
    kafka.register({})
    webhook.register({})
    kafka.advance(8)
    webhook.advance(2, "too large")
    webhook.advance(5)
    expire(store, FUTURE)
    assert kept(store) == [2, 6, 7, 8]
    assert (kafka.depth(), webhook.depth()) == (0, 3)

    kafka.rewind()
    webhook.release(2)
    expire(store, FUTURE)
    assert kept(store) == [2, 6, 7, 8]
    assert kafka.depth() == 4

    kafka.forget()
    expire(store, FUTURE)
    assert kept(store) == [6, 7, 8]


def test_a_large_store_expires_in_steps_and_positions_are_not_reused(store):
    store.commit([event(n) for n in range(4500)], {})
    assert [expire(store, FUTURE) for _ in range(3)] == [True, True, False]
    store.commit([event(1)], {})
    assert [position for position, _ in store.after(0, -1)] == [4501]
