"""Events to a Kafka topic, keyed by source."""

import logging
import ssl
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from kafka import errors

from sinks.delivery.destination import ForgottenError, RefusedError, UnavailableError, quoted
from sinks.delivery.kafka_producer import CONNECT_MS, Producer
from sinks.delivery.receipts import Receipts
from sinks.store import StoredEvent

_ANSWER_MS = 30_000
_LOGIN_RETRY_S = 30.0
_REFUSALS = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError, errors.InvalidRecordError)

_PRODUCER_SETTINGS: dict[str, Any] = {
    "client_id": "scenewatch",
    "enable_idempotence": True,
    "acks": "all",
    # Nothing leaves before `flush`, and then as one batch a partition.
    "linger_ms": _ANSWER_MS,
    "batch_size": 1_000_000,
    "request_timeout_ms": _ANSWER_MS,
    "max_block_ms": CONNECT_MS,
    "reconnect_backoff_max_ms": 1000,
    "metrics_enabled": False,
}


@dataclass(frozen=True)
class Login:
    mechanism: str
    username: str = field(repr=False)
    password: str = field(repr=False)


class KafkaTopic:
    most_events = 2000

    def __init__(
        self,
        servers: Sequence[str],
        topic: str,
        tls: ssl.SSLContext | None = None,
        login: Login | None = None,
    ) -> None:
        self.title = f"Kafka topic {topic} at {','.join(servers)}"
        self._topic = topic
        self._secrets = [login.username, login.password] if login else []
        self._servers = deque(servers)
        self._producer: Producer | None = None
        self._receipts = Receipts()
        self._last_gap = 0
        self._acknowledged: set[int] = set()
        """Positions that got through in a call that failed, and so need not be sent twice."""
        self._settings = _PRODUCER_SETTINGS | {
            "security_protocol": ("SASL_" if login else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_context": tls,
        }
        if login:
            self._settings |= {
                "sasl_mechanism": login.mechanism,
                "sasl_plain_username": login.username,
                "sasl_plain_password": login.password,
            }
            # The library's records spell out the login request, and whatever the broker says back.
            logging.getLogger("kafka").setLevel(logging.CRITICAL)

    def send(self, events: Sequence[StoredEvent]) -> None:
        try:
            self._produce([event for event in events if event.position not in self._acknowledged])
        except (errors.KafkaError, OSError) as error:
            self.close()  # A new producer has no doubts about its sequence numbers, and no stale records.
            # Going back is worth it only if that got further since last time.
            further = events[0].position > self._last_gap
            if isinstance(error, errors.OutOfOrderSequenceNumberError) and self._receipts and further:
                self._last_gap = events[0].position
                raise self._forgotten() from None
            raise self._explained(error) from None
        self._acknowledged.difference_update(event.position for event in events)

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            producer.close(timeout=0)

    def _produce(self, events: Sequence[StoredEvent]) -> None:
        is_new = self._producer is None  # If not, the broker itself notices a gap in the sequence numbers.
        producer = self._producer = self._producer or self._connect()
        failures: list[Exception] = []

        def halt(failure: Exception) -> None:
            # On the producer's own thread, so that no later event can overtake the one that failed.
            failures.append(failure)
            producer.close(timeout=0)

        producer.partitions_for(self._topic)
        futures = [producer.send(self._topic, event.body.encode(), event.source.encode()) for event in events]
        for future in futures:
            future.add_errback(halt)
        deadline = time.monotonic() + _ANSWER_MS / 1000
        # More than once, as `flush` returns early when a batch is too large for the topic and is split.
        while not all(future.is_done for future in futures) and (left_s := deadline - time.monotonic()) > 0:
            producer.flush(left_s)
        if all(future.succeeded() for future in futures):
            places = [(future.value.partition, future.value.offset) for future in futures]
            if is_new and self._receipts.are_contradicted_by(places):
                raise self._forgotten()
            if events:
                self._receipts.add(events[0].position, places)
            return
        self._acknowledged.update(e.position for e, f in zip(events, futures, strict=True) if f.succeeded())
        failures = failures + [future.exception for future in futures if future.failed()]
        refusal = next((failure for failure in failures if isinstance(failure, _REFUSALS)), None)
        raise refusal or next(iter(failures), errors.KafkaTimeoutError("no acknowledgement"))

    def _forgotten(self) -> ForgottenError:
        position, self._receipts = self._receipts.oldest_position(), Receipts()
        self._acknowledged.clear()
        return ForgottenError(position)

    def _connect(self) -> Producer:
        """To the first server that answers, which is then tried first next time."""
        for _ in range(len(self._servers) - 1):
            with suppress(errors.RetriableError, OSError):
                return self._connect_to(self._servers[0])
            self._servers.rotate(-1)
        return self._connect_to(self._servers[0])

    def _connect_to(self, server: str) -> Producer:
        try:
            return Producer(bootstrap_servers=server, **self._settings)
        except errors.KafkaProtocolError:  # Some compatible brokers garble their answer to a newer greeting.
            return Producer(bootstrap_servers=server, api_version=(2, 3), **self._settings)

    def _explained(self, error: Exception) -> Exception:
        cause = quoted(error, self._secrets).removesuffix(": None")
        if isinstance(error, _REFUSALS):
            return RefusedError(cause)
        if isinstance(error, errors.SaslAuthenticationFailedError | errors.UnsupportedSaslMechanismError):
            remedy = "Check kafka.username, password and mechanism"
            return UnavailableError(f"the login was refused ({cause}). {remedy}", _LOGIN_RETRY_S)
        if isinstance(error, errors.AuthorizationError):
            return UnavailableError(f"access was denied ({cause}). Let this user write to the topic")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return UnavailableError(f"its certificate is not trusted ({cause}). Check kafka.tls.ca_file")
        if "update metadata" in str(error):
            return UnavailableError(
                "the topic was not found. Create it, and check the address that the broker advertises"
            )
        return UnavailableError(
            f"{cause}. Check that the broker is up, and its address, TLS and login settings"
        )
