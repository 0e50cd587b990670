import pytest

from sinks.delivery.dispatch import Dispatch
from sinks.store.outbox import Outbox


@pytest.fixture
def outbox(store):
    registered = Outbox(store, "test")
    registered.register({})
    return registered


@pytest.fixture
def dispatch_to(store, outbox):
    """Starts delivery of the store to a destination."""
    started = []

    def start(destination, **options):
        started.append(Dispatch(store, {"test": destination}, **options))
        return started[-1]

    yield start
    for dispatch in started:
        dispatch.abandon()
        dispatch.close()


@pytest.fixture(autouse=True)
def patient_and_quick_to_retry(monkeypatch):
    monkeypatch.setattr("sinks.delivery.dispatch.PATIENCE_S", 200)
    for pause in ("_FIRST_PAUSE_S", "_LONGEST_PAUSE_S", "_HURRIED_PAUSE_S"):
        monkeypatch.setattr(f"sinks.delivery.courier.{pause}", 0.005)
