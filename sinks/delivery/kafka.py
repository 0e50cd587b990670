"""Events to a Kafka topic, keyed by source."""

import logging
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from sinks.delivery.destination import RefusedError, UnavailableError, quoted
from sinks.store import StoredEvent

_CONNECT_MS = 8_000
_ANSWER_MS = 30_000
_BATCH_BYTES = 1_000_000
_LOGIN_RETRY_S = 30.0
_REFUSALS = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError, errors.InvalidRecordError)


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
        self._secrets = [login.password] if login else []
        self._producer: _Producer | None = None
        self._acknowledged: set[int] = set()
        """Positions that got through in a call that failed, and so need not be sent twice."""
        self._connection: dict[str, Any] = {
            "bootstrap_servers": list(servers),
            "client_id": "scenewatch",
            "security_protocol": ("SASL_" if login else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_context": tls,
        }
        if login:
            self._connection |= {
                "sasl_mechanism": login.mechanism,
                "sasl_plain_username": login.username,
                "sasl_plain_password": login.password,
            }
            # Its debug records spell out each request, the login included.
            library_log = logging.getLogger("kafka")
            library_log.setLevel(max(logging.INFO, library_log.getEffectiveLevel()))

    def send(self, events: Sequence[StoredEvent]) -> None:
        try:
            self._produce([event for event in events if event.position not in self._acknowledged])
        except (errors.KafkaError, OSError) as error:
            self.close()  # A new producer has no doubts about its sequence numbers, and no stale records.
            raise self._explained(error) from None
        self._acknowledged.difference_update(event.position for event in events)

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            producer.close(timeout=0)

    def _produce(self, events: Sequence[StoredEvent]) -> None:
        producer = self._producer = self._producer or self._connect()
        producer.partitions_for(self._topic)
        futures = [producer.send(self._topic, event.body.encode(), event.source.encode()) for event in events]
        producer.flush(_ANSWER_MS / 1000)
        if all(future.succeeded() for future in futures):
            return
        self._acknowledged.update(e.position for e, f in zip(events, futures, strict=True) if f.succeeded())
        failures = [future.exception for future in futures if future.failed()]
        refusal = next((failure for failure in failures if isinstance(failure, _REFUSALS)), None)
        raise refusal or next(iter(failures), errors.KafkaTimeoutError("no acknowledgement"))

    def _connect(self) -> "_Producer":
        _check_connection(self._connection)
        return _Producer(
            **self._connection,
            kafka_client=_Client,
            enable_idempotence=True,
            acks="all",
            # Nothing leaves before `flush`, and then as one batch a partition. So a batch that fails
            # has none behind it that could overtake.
            linger_ms=_ANSWER_MS,
            batch_size=_BATCH_BYTES,
            request_timeout_ms=_ANSWER_MS,
            bootstrap_timeout_ms=_CONNECT_MS,
            max_block_ms=_CONNECT_MS,
            reconnect_backoff_max_ms=1000,
            metrics_enabled=False,
        )

    def _explained(self, error: Exception) -> Exception:
        cause = quoted(error, self._secrets)
        if isinstance(error, _REFUSALS):
            return RefusedError(cause)
        if isinstance(error, errors.SaslAuthenticationFailedError | errors.UnsupportedSaslMechanismError):
            remedy = "Check kafka.username, password and mechanism"
            return UnavailableError(f"the login was refused ({cause}). {remedy}", _LOGIN_RETRY_S)
        if isinstance(error, errors.AuthorizationError):
            return UnavailableError(f"access was denied ({cause}). Let this user write to the topic")
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            return UnavailableError(f"its certificate is not trusted ({cause}). Check kafka.tls.ca_file")
        if "update metadata" in cause:
            return UnavailableError(
                "the topic was not found. Create it, and check the address that the broker advertises"
            )
        return UnavailableError(
            f"{cause}. Check that the broker is up, and its address, TLS and login settings"
        )


class _Producer(KafkaProducer):
    def flush(self, timeout: float | None = None) -> None:
        """Never raises, as `close` would then leave its thread running. The futures say what happened."""
        with suppress(errors.KafkaError):
            super().flush(timeout)


class _Client(KafkaNetClient):
    def connection_delay(self, node_id: int) -> float:
        """The producer polls for this many milliseconds while a broker is away: near 0, it burns a core."""
        return max(50.0, super().connection_delay(node_id))


def _check_connection(settings: dict[str, Any]) -> None:
    """Raise the reason why no broker can be used, which the producer would report only as a timeout."""

    async def connect(node_id: str) -> None:
        await manager.get_connection(node_id, _CONNECT_MS, refresh_metadata_on_err=False)

    with closing(NetworkSelector()) as net, closing(KafkaConnectionManager(net, **settings)) as manager:
        *others, last = manager.cluster.bootstrap_brokers()
        for broker in others:
            with suppress(errors.RetriableError, OSError):
                return net.run(connect, broker.node_id)
        return net.run(connect, last.node_id)
