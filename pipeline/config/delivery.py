"""Where events are sent, and how long they are kept. docs/delivery.md describes each key."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, field_validator, model_validator

from pipeline.config.section import Names, Section, expand
from pipeline.errors import UsageError

_SERVER = re.compile(r"([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]+\])(?::([0-9]{1,5}))?")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def _server(text: str) -> str:
    match = _SERVER.fullmatch(text.strip())
    if not match or not 0 < int(match[2] or 9092) < 65536:  # The text may hold a login, so it is not shown.
        raise ValueError("write each broker as HOST:PORT, such as localhost:9092, with no scheme or login")
    return f"{match[1]}:{int(match[2] or 9092)}"


def _topic(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise ValueError("a topic's name is 1 to 249 letters, digits, dots, hyphens and underscores")
    return name


class Tls(Section):
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: SecretStr | None = None

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if (self.key_file or self.key_password) and not self.cert_file:
            raise ValueError("a key needs its certificate. Add cert_file")
        return self


def _switched(value: Any) -> Any:
    """`tls: true` is TLS with the system's authorities."""
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


class KafkaSettings(Section):
    servers: Annotated[list[Annotated[str, AfterValidator(_server)]], Field(min_length=1, max_length=100)]
    topic: Annotated[str, AfterValidator(_topic)] = "scenewatch.events"
    tls: Annotated[Tls | None, BeforeValidator(_switched)] = None
    username: SecretStr | None = None
    password: SecretStr | None = None
    mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(lambda name: str(name).upper())
    ] = "PLAIN"

    @model_validator(mode="before")
    @classmethod
    def _servers_alone(cls, value: Any) -> Any:
        if isinstance(value, KafkaSettings):
            return value
        keys = dict(value) if isinstance(value, Mapping) else {"servers": value}
        if isinstance(listed := keys.get("servers"), str | list | tuple):
            text = listed if isinstance(listed, str) else ",".join(map(str, listed))
            keys["servers"] = expand(text).split(",")
        return keys

    @model_validator(mode="after")
    def _login_is_whole(self) -> Self:
        wanted = self.username is not None or self.password is not None or self.mechanism != "PLAIN"
        if wanted and not (self.username and self.password):
            raise ValueError("a login needs both username and password, and neither may be empty")
        return self


class WebhookSettings(Section):
    url: SecretStr
    headers: dict[str, SecretStr] = Field(default_factory=dict, max_length=100)
    signing_key: SecretStr | None = None
    types: Names | None = None
    batch: Annotated[int, Field(ge=1, le=1000)] = 1
    tls: Tls | None = None

    @model_validator(mode="before")
    @classmethod
    def _url_alone(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | WebhookSettings) else {"url": value}

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value().strip()
        try:
            parts = urlsplit(text)
            _server(parts.netloc.rpartition("@")[2])
            # An unescaped / in a password would make its start pass for a host and port.
            ambiguous = ":" in parts.netloc and "@" not in parts.netloc and "@" in text
            if parts.scheme in ("http", "https") and text.isprintable() and not ambiguous:
                return SecretStr(text)
        except ValueError:  # Its message quotes part of the URL.
            pass
        raise ValueError(
            "write it as https://host/path, with / ? # in a login and @ in a path percent-encoded"
        )

    @field_validator("headers")
    @classmethod
    def _fit_for_http(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        expanded = {name: expand(value.get_secret_value()).strip() for name, value in headers.items()}
        for name, value in expanded.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ValueError("write each as Name: value, in ASCII on one line, with no space in the name")
        return {name: SecretStr(value) for name, value in expanded.items()}


class DeliverySettings(Section):
    kafka: KafkaSettings | None = None
    webhook: WebhookSettings | None = None
    retention_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    rotate_mb: Annotated[float, Field(gt=0, le=1_000_000)] = 100.0

    def with_topic(self, topic: str | None) -> Self:
        if topic is None:
            return self
        if self.kafka is None:
            raise UsageError("--topic needs a broker. Add --kafka HOST:PORT.")
        try:
            return self.model_copy(update={"kafka": self.kafka.model_copy(update={"topic": _topic(topic)})})
        except ValueError as error:
            raise UsageError(f"--topic: {error}.") from None
