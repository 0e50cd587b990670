import json
import logging

import pytest
import trustme
import yaml
from typer.testing import CliRunner

from pipeline.cli.main import app
from pipeline.errors import UsageError
from sinks.store import Store
from sinks.store.outbox import remembered
from tests.audit import stored
from tests.command import finished, started
from tests.footage import write_clip
from tests.servers import free_port, wait_until
from tests.servers.broker import Broker
from tests.servers.gateway import Gateway, server_context
from tests.servers.receiver import Receiver
from tests.sinks.making import event


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker"), own=True) as running:
        yield running


@pytest.fixture
def add(tmp_path):
    with Store(tmp_path, create=True) as store:
        yield lambda *numbers: store.commit([event(n) for n in numbers], {})


@pytest.fixture
def deliver(tmp_path, monkeypatch, caplog):
    """The command, in this process."""
    caplog.set_level(logging.INFO)
    monkeypatch.setattr("sinks.delivery.dispatch.PATIENCE_S", 200)
    for name in ("start_logging", "on_stop_signals"):
        monkeypatch.setattr(f"pipeline.cli.deliver.{name}", lambda *_: None)
    return lambda *options: (
        CliRunner()
        .invoke(app, ["deliver", str(tmp_path), *map(str, options)], catch_exceptions=False)
        .exit_code
    )


def config(folder, **settings):
    (folder / "site.yaml").write_text(yaml.safe_dump(settings))
    return folder / "site.yaml"


def test_a_new_topic_gets_every_event_and_a_new_address_takes_over(broker, add, deliver):
    def received(topic):
        return [e["frame"] for e in broker.events(topic)]

    first, second = broker.create_topic(), broker.create_topic()
    add(1, 2)
    assert deliver("--kafka", broker.address, "--topic", first) == 0
    add(3)
    assert deliver() == 0
    add(4)
    assert deliver("--kafka", f"localhost:{broker.port}") == 0
    assert received(first) == [1, 2, 3, 4]
    assert deliver("--topic", second) == 0
    assert deliver("--again", "kafka") == 0
    assert received(second) == [1, 2, 3, 4] * 2


def test_a_destination_can_be_forgotten(broker, add, deliver):
    deliver("--kafka", broker.address)
    assert deliver("--forget", "kafka") == 0
    with pytest.raises(UsageError, match="Add --kafka"):
        deliver()
    with pytest.raises(UsageError, match="no webhook destination"):
        deliver("--forget", "webhook")


def test_refused_events_fail_the_command_once_and_can_be_retried(tmp_path, add, deliver):
    add(1, 2, 3)
    with Receiver() as receiver:
        receiver.status = lambda body: 400 if json.loads(body)["frame"] == 2 else 200
        assert deliver("-c", config(tmp_path, webhook=receiver.url)) == 1
        receiver.status = lambda _: 200
        assert [deliver(), deliver("--set-aside")] == [0, 0]
    assert [e["frame"] for e in receiver.accepted()] == [1, 3, 2]


def test_a_config_adds_to_the_remembered_destinations(tmp_path, broker, add, deliver):
    deliver("--kafka", broker.address, "--topic", topic := broker.create_topic())
    add(1)
    with Receiver() as receiver:
        assert deliver("-c", config(tmp_path, webhook=receiver.url)) == 0
    assert len(receiver.accepted()) == len(broker.events(topic)) == 1


def test_a_login_is_never_dropped_when_its_config_has_gone(tmp_path, broker, add, deliver):
    path = config(tmp_path, kafka={"servers": broker.address, "username": "me", "password": "pw"})
    assert deliver("-c", path) == 0
    path.unlink()
    with pytest.raises(UsageError, match=r"keeps no secrets.*Add -c"):
        deliver()


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), ("junk", "not PEM")])
def test_bad_certificate_files_are_found_before_anything_is_registered(
    tmp_path, add, deliver, content, cause
):
    if content:
        (tmp_path / "ca.pem").write_text(content)
    with pytest.raises(UsageError, match=rf"ca\.pem for TLS: {cause}"):
        deliver(
            "-c",
            config(tmp_path, kafka={"servers": f"127.0.0.1:{free_port()}", "tls": {"ca_file": "ca.pem"}}),
        )
    with Store(tmp_path) as store:
        assert remembered(store) == {}


def test_no_secret_reaches_any_output_whether_it_is_refused_or_accepted(tmp_path, broker):
    authority, out, topic = trustme.CA(), tmp_path / "out", broker.create_topic()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(tmp_path / "client.pem")
    demanding = server_context(authority, demand_certificate=True)
    with Gateway(broker, demanding, ("SECRET-user", "SECRET-@/#")) as proxy, Receiver(demanding) as receiver:
        tls = {"ca_file": "ca.pem", "cert_file": "client.pem"}
        kafka = {"topic": topic, "tls": tls, "username": "SECRET-user", "password": "${PASSWORD}"}
        webhook = {
            "url": receiver.url.replace("//", "//me:SECRET-login@") + "/SECRET-path?key=SECRET-query",
            "headers": {"X-Token": "${PASSWORD}"},
            "signing_key": "SECRET-key",
            "tls": tls,
        }
        path = config(tmp_path, kafka=kafka, webhook=webhook)
        receiver.status = lambda _: 401
        command = (
            "run",
            write_clip(tmp_path / "a.mp4"),
            "-c",
            path,
            "--out",
            out,
            "--kafka",
            proxy.address,
            "-v",
        )
        with started(*command, PASSWORD="SECRET-wrong") as process:
            refused = ""
            while not (
                "login was refused" in refused and "401 Unauthorized" in refused and "Sending" in refused
            ):
                refused += next(process.stderr)
            wait_until(lambda: process.terminate() or process.poll() is not None)
            refused += process.stderr.read() + process.stdout.read()
        after_refusal = [file.read_bytes() for file in out.rglob("*") if file.is_file()]
        receiver.status = lambda _: 200
        status, *accepted = finished("deliver", out, PASSWORD="SECRET-@/#")
    assert (process.returncode, status) == (1, 0)
    assert broker.events(topic) == receiver.accepted() == [json.loads(body) for body in stored(out)]
    assert receiver.posts[-1].headers["X-Token"] == "SECRET-@/#"
    assert "SECRET" not in refused + "".join(accepted)
    assert b"SECRET" not in b"".join(
        after_refusal + [file.read_bytes() for file in out.rglob("*") if file.is_file()]
    )
