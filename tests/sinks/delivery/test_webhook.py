import hmac
import ssl
from base64 import b64encode

import pytest
import trustme

from sinks.delivery.destination import RefusedError, UnavailableError
from sinks.delivery.webhook import Webhook
from sinks.store import StoredEvent
from tests.servers.gateway import server_context
from tests.servers.receiver import Receiver
from tests.sinks.making import event

ONE = [StoredEvent(1, "north\r\nX-Evil: 1", event(1).to_json())]


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def test_a_post_holds_one_signed_event(receiver):
    url = receiver.url.replace("//", "//me:p%2Fss@w@") + "/hook é?k=a%20b"
    Webhook(url, {"X-Site": "7"}, signing_key="kéy").send(ONE)
    [post] = receiver.posts
    assert (post.path, post.body) == ("/hook%20%C3%A9?k=a%20b", ONE[0].body.encode())
    assert post.headers["Authorization"] == f"Basic {b64encode(b'me:p/ss@w').decode()}"
    assert (
        post.headers["X-Scenewatch-Signature"]
        == f"sha256={hmac.digest('kéy'.encode(), post.body, 'sha256').hex()}"
    )
    assert [post.headers[name] for name in ("X-Site", "Content-Type", "X-Evil")] == [
        "7",
        "application/json",
        None,
    ]


def test_batches_are_arrays_and_a_bad_event_is_picked_out(receiver, store, outbox, dispatch_to):
    receiver.status = lambda body: 422 if b"poison" in body else 200
    store.commit([event(n, label="poison" if n == 12 else "car") for n in range(40)], {})
    dispatch_to(Webhook(receiver.url, {}, batch=10)).close()
    assert [e["frame"] for batch in receiver.accepted() for e in batch] == [n for n in range(40) if n != 12]
    assert outbox.refused_count() == 1


@pytest.mark.parametrize("status", [301, 302, 307, 400, 401, 403, 404, 413, 429, 500, 503])
def test_only_a_status_that_blames_the_event_is_a_refusal(receiver, status):
    receiver.status = lambda _: status
    receiver.answer_headers = {"Location": f"{receiver.url}/other"}
    with pytest.raises(
        RefusedError if status in (400, 413) else UnavailableError, match=str(status)
    ) as error:
        Webhook(f"{receiver.url}/s3cret", {"Authorization": "s3cret"}).send(ONE)
    assert len(receiver.posts) == 1
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(("asked", "pause_s"), [("7", 7), ("999999", 300), ("soon", 0)])
def test_a_request_for_a_pause_is_heard(receiver, asked, pause_s):
    receiver.status, receiver.answer_headers = (lambda _: 429), {"Retry-After": asked}
    with pytest.raises(UnavailableError) as error:
        Webhook(receiver.url, {}).send(ONE)
    assert error.value.retry_after_s == pause_s


def test_https_is_verified():
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    with Receiver(server_context(authority)) as receiver:
        with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
            Webhook(receiver.url, {}).send(ONE)
        Webhook(receiver.url, {}, tls=trusting).send(ONE)
    assert len(receiver.posts) == 1
