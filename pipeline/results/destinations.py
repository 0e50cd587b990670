"""From delivery settings to destinations, and what the store remembers of them."""

import logging
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from pipeline.config.delivery import DeliverySettings, KafkaSettings, Tls, WebhookSettings
from pipeline.config.loading import load_settings
from pipeline.errors import UsageError
from sinks.delivery.destination import Destination
from sinks.delivery.dispatch import counted
from sinks.store import Store
from sinks.store.outbox import Outbox, remembered

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Route:
    destination: Destination
    memory: dict[str, Any]
    """What `scenewatch deliver` needs to find it again: `keys`, and the `config` that holds any others."""
    types: list[str] | None = None
    caution: str | None = None


def plan_routes(settings: DeliverySettings, config: Path | None) -> dict[str, Route]:
    """Checks certificate files, but connects to nothing."""
    routes = {}
    if settings.kafka:
        routes["kafka"] = _kafka_route(settings.kafka, config)
    if settings.webhook:
        routes["webhook"] = _webhook_route(settings.webhook, config)
    return routes


def recall_routes(
    store: Store, config: Path | None, servers: str | None, topic: str | None
) -> dict[str, Route]:
    """The store's routes, except where a config or the options say otherwise."""
    memories = remembered(store)
    given = {} if servers is None else {"servers": servers}
    routes = _load_routes(config, given, topic) if config else {}
    kafka_keys = memories.get("kafka", {}).get("keys", {}) | given
    for name, memory in memories.items():
        if name not in routes:
            kept_in = memory["config"] and Path(memory["config"])
            route = _load_routes(kept_in if kept_in and kept_in.is_file() else None, kafka_keys, topic).get(
                name
            )
            if route is None or (memory["needs_config"] and not route.memory["needs_config"]):
                raise UsageError(
                    f"The store keeps no secrets, so it cannot reach {memory['title']} alone. "
                    f"Add -c with a config that has its '{name}' settings."
                )
            routes[name] = route
    if given and "kafka" not in routes:
        routes |= _load_routes(None, given, topic)
    if not routes or (topic is not None and "kafka" not in routes):
        raise UsageError(
            f"{store.path.parent} has no broker to deliver to. Add --kafka HOST:PORT, or -c CONFIG."
        )
    return routes


def _load_routes(config: Path | None, kafka_keys: dict[str, Any], topic: str | None) -> dict[str, Route]:
    settings = load_settings(config, {"kafka": kafka_keys or None}, with_sources=False)
    return plan_routes(settings.with_topic(topic) if settings.kafka else settings, config)


def register(store: Store, routes: dict[str, Route]) -> dict[str, Destination]:
    """Enter the routes in the outbox. A new topic gets every event; a new address only takes over."""
    earlier = remembered(store)
    for name, route in routes.items():
        outbox, before, title = Outbox(store, name), earlier.get(name), route.destination.title
        if before and before["keys"].get("topic") != route.memory["keys"].get("topic"):
            outbox.rewind()
        elif before and before["title"] != title:
            log.info(
                "Delivery moves from %s to %s. What was delivered is not sent again.", before["title"], title
            )
        outbox.register(route.memory | {"title": title}, route.types)
        if waiting := outbox.depth():
            log.info("Found %s to send to %s.", counted(waiting), title)
        if route.caution:
            log.warning("%s", route.caution)
    for name in earlier.keys() - routes.keys():
        log.warning(
            "This run does not deliver to %s, so events will wait for it. `scenewatch deliver` sends them, "
            "or with `--forget %s` drops that destination.",
            earlier[name]["title"], name,
        )  # fmt: skip
    return {name: route.destination for name, route in routes.items()}


def _kafka_route(kafka: KafkaSettings, config: Path | None) -> Route:
    from sinks.delivery.kafka import KafkaTopic, Login  # Other runs are spared its import.

    login = Login(kafka.mechanism, _plain(kafka.username), _plain(kafka.password)) if kafka.password else None
    topic = KafkaTopic(kafka.servers, kafka.topic, _tls_context(kafka.tls, config), login)
    keys = {"servers": kafka.servers, "topic": kafka.topic}
    exposed = login and login.mechanism == "PLAIN" and not kafka.tls
    caution = "The Kafka password is sent unencrypted. Set kafka.tls to protect it." if exposed else None
    return Route(topic, _memory(keys, config, needs_config=bool(login or kafka.tls)), caution=caution)


def _webhook_route(hook: WebhookSettings, config: Path | None) -> Route:
    from sinks.delivery.webhook import Webhook

    headers = {name: _plain(value) for name, value in hook.headers.items()}
    webhook = Webhook(
        _plain(hook.url), headers, _plain(hook.signing_key), hook.batch, _tls_context(hook.tls, config)
    )
    return Route(webhook, _memory({}, config, needs_config=True), hook.types)


def _memory(keys: dict[str, Any], config: Path | None, needs_config: bool) -> dict[str, Any]:
    kept_in = str(config.absolute()) if config and needs_config else None
    return {"keys": keys, "needs_config": needs_config, "config": kept_in}


def _plain(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def _tls_context(tls: Tls | None, config: Path | None) -> ssl.SSLContext | None:
    if tls is None:
        return None
    folder = config.parent if config else Path()
    ca, cert, key = (
        path and folder / path.expanduser() for path in (tls.ca_file, tls.cert_file, tls.key_file)
    )
    loading = ca
    try:
        context = ssl.create_default_context(cafile=ca)
        if cert:
            loading = cert
            # Without a password to try, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(cert, key, lambda: _plain(tls.key_password))
    except OSError as error:
        files = f"{cert} with {key}" if key and loading == cert else loading
        cause = (
            "not PEM, or the wrong key or key_password" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise UsageError(f"Cannot load {files} for TLS: {cause}. Check the 'tls' settings.") from None
    return context
