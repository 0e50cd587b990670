import gc
import logging
import shutil
import socket
import ssl
import threading
from contextlib import closing

import psutil
import pytest
import trustme

from sinks.delivery.destination import UnavailableError
from sinks.delivery.kafka import KafkaTopic, Login
from sinks.store import StoredEvent
from tests.audit import topic_faults
from tests.servers import free_port, gateway, wait_until
from tests.servers.broker import Broker, new_topic
from tests.servers.gateway import Gateway, server_context
from tests.sinks.making import event, numbers

ONE = [StoredEvent(1, "north", event(1).to_json())]
LOGIN = ("watcher", "p@ss/#wörd")


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker")) as running:
        yield running


@pytest.fixture
def own_broker(tmp_path):
    with Broker(tmp_path / "broker", own=True) as running:
        yield running


def commit(store, numbered):
    store.commit([event(n, source=f"caméra-{n % 5}") for n in numbered], {})


def send_one(*arguments, **options):
    with closing(KafkaTopic(*arguments, **options)) as topic:
        topic.send(ONE)


def test_events_arrive_once_keyed_and_in_order(broker, store, dispatch_to, tmp_path):
    commit(store, range(3000))
    topic = broker.create_topic()
    dispatch_to(KafkaTopic([broker.address], topic)).close()
    records = list(broker.records(topic))
    assert (len(records), topic_faults(tmp_path, records)) == (3000, [])
    assert len({(record.key, record.partition) for record in records}) == 5


def test_a_second_implementation_with_three_brokers_agrees(store, dispatch_to):
    confluent = pytest.importorskip("confluent_kafka")
    cluster = confluent.Producer({"test.mock.num.brokers": 3, "log_level": 0, "enable.metrics.push": False})
    servers = [f"{node.host}:{node.port}" for node in cluster.list_topics(timeout=60).brokers.values()]
    commit(store, range(200))
    dispatch_to(KafkaTopic(servers, "events")).close()
    settings = {"bootstrap.servers": servers[0], "group.id": "test", "enable.metrics.push": False}
    with closing(confluent.Consumer(settings)) as consumer:
        partitions = consumer.list_topics("events", timeout=60).topics["events"].partitions
        consumer.assign([confluent.TopicPartition("events", number, 0) for number in partitions])
        received = numbers(message.value() for message in consumer.consume(200, timeout=60))
    assert sorted(received, key=lambda n: n % 5) == sorted(range(200), key=lambda n: n % 5)


def test_only_an_oversized_record_is_set_aside(broker, store, outbox, dispatch_to):
    sizes = {7: 5000, 150: 5000, 151: 2_000_000}
    store.commit([event(n, label="x" * sizes.get(n, 1)) for n in range(300)], {})
    topic = broker.create_topic(max_message_bytes=3000)
    dispatch_to(KafkaTopic([broker.address], topic)).close()
    assert numbers(e.body for e in outbox.refused(0, 10)) == list(sizes)
    assert [e["frame"] for e in broker.events(topic)] == [n for n in range(300) if n not in sizes]


def test_the_first_server_may_be_dead(broker):
    send_one([f"127.0.0.1:{free_port()}", broker.address], topic := broker.create_topic())
    assert len(broker.events(topic)) == 1


def test_a_broker_may_be_down_at_the_start_and_again_later(own_broker, store, outbox, dispatch_to, tmp_path):
    topic = own_broker.create_topic()
    running = dispatch_to(KafkaTopic([own_broker.address], topic))
    for start in (0, 100):
        own_broker.stop()
        commit(store, range(start, start + 100))
        running.notify()
        wait_until(lambda start=start: start or running.couriers[0].problem)
        assert outbox.depth() == 100
        own_broker.start()
        wait_until(lambda: outbox.depth() == 0)
    assert topic_faults(tmp_path, list(own_broker.records(topic))) == []


def test_nothing_is_marked_without_an_acknowledgement(own_broker, store, outbox, dispatch_to):
    commit(store, range(10))
    topic = own_broker.create_topic(partitions=1)
    with Gateway(own_broker) as proxy:
        proxy.acknowledging = False
        running = dispatch_to(KafkaTopic([proxy.address], topic))
        wait_until(lambda: proxy.requests.count(gateway.PRODUCE) > 1)
        assert (len(own_broker.events(topic)), outbox.depth()) == (10, 10)
        proxy.acknowledging = True
        running.close()
    assert outbox.depth() == 0
    assert len(own_broker.events(topic)) == 10, "an idempotent producer's repeats are dropped by the broker"
    # In particular, it pushes no client metrics.
    assert set(proxy.requests) == {
        gateway.API_VERSIONS,
        gateway.METADATA,
        gateway.INIT_PRODUCER_ID,
        gateway.PRODUCE,
    }


def test_failed_connections_leave_no_threads_or_sockets():
    topic, process = KafkaTopic([f"127.0.0.1:{free_port()}"], "events"), psutil.Process()
    gc.disable()
    try:
        descriptors, threads = process.num_fds(), threading.active_count()
        for _ in range(30):
            with pytest.raises(UnavailableError, match="ECONNREFUSED"):
                topic.send(ONE)
        assert process.num_fds() <= descriptors
        assert threading.active_count() <= threads
    finally:
        gc.enable()


@pytest.mark.parametrize("tls", [None, ssl.create_default_context()])
def test_a_server_that_never_answers_is_given_up(tls, monkeypatch):
    monkeypatch.setattr("sinks.delivery.kafka_producer.CONNECT_MS", 100)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UnavailableError, match=r"(?i)time"):
        send_one([f"127.0.0.1:{silent.getsockname()[1]}"], "events", tls)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_logins_over_tls(own_broker, mechanism, caplog):
    caplog.set_level(logging.DEBUG)
    authority, tls, topic = trustme.CA(), ssl.create_default_context(), new_topic()
    authority.configure_trust(tls)
    with Gateway(own_broker, server_context(authority), LOGIN) as proxy:
        with pytest.raises(UnavailableError, match="login was refused") as refusal:
            send_one([proxy.address], topic, tls, Login(mechanism, LOGIN[0], "wrong-p@ss"))
        assert proxy.requests.count(gateway.SASL_HANDSHAKE) == 1
        assert refusal.value.retry_after_s >= 30
        send_one([proxy.address], topic, tls, Login(mechanism, *LOGIN))
    assert len(own_broker.events(topic)) == 1
    assert "p@ss" not in str(refusal.value) + caplog.text


def test_an_untrusted_certificate_gets_no_password(own_broker):
    with Gateway(own_broker, server_context(trustme.CA()), LOGIN) as proxy:
        with pytest.raises(UnavailableError, match="certificate is not trusted"):
            send_one([proxy.address], "events", ssl.create_default_context(), Login("PLAIN", *LOGIN))
        assert proxy.requests == []


@pytest.mark.parametrize("same_producer", [True, False])
def test_events_that_a_broker_acknowledged_and_lost_are_sent_again(
    own_broker, store, outbox, dispatch_to, tmp_path, monkeypatch, same_producer
):
    monkeypatch.setattr("sinks.delivery.receipts._KEPT_S", 1000)

    def deliver(numbered):
        commit(store, numbered)
        running.notify()
        wait_until(lambda: outbox.depth() == 0)

    topic = own_broker.create_topic(partitions=1)
    running = dispatch_to(destination := KafkaTopic([own_broker.address], topic))
    deliver(range(5))
    own_broker.stop()
    shutil.copytree(tmp_path / "broker", tmp_path / "backup")
    own_broker.start()
    deliver(range(5, 10))
    own_broker.stop()
    shutil.copytree(tmp_path / "backup", tmp_path / "broker", dirs_exist_ok=True)
    if not same_producer:
        destination.close()
    own_broker.start()
    deliver(range(10, 15))
    received = list(dict.fromkeys(e["frame"] for e in own_broker.events(topic)))
    assert (received if same_producer else sorted(received)) == list(range(15))
