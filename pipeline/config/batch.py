"""Where and when files are analysed. docs/batch.md and docs/scaling.md describe each key."""

from typing import Annotated, Any

from pydantic import Field, SecretStr, model_validator

from pipeline.config.section import Section

MOST_WORKERS = 2000


class StorageSettings(Section):
    """For `s3://` sources. What is left out comes from each machine's own AWS settings."""

    endpoint: Annotated[str, Field(pattern=r"^https?://[^@\s]+$")] | None = None
    region: str | None = None
    key: SecretStr | None = None
    secret: SecretStr | None = None
    anonymous: bool = False

    @model_validator(mode="after")
    def _both_or_neither(self) -> "StorageSettings":
        if (self.key is None) != (self.secret is None):
            raise ValueError("a key needs its secret. Give both, or neither")
        return self


class BatchSettings(Section):
    watch: bool = False
    settle_s: Annotated[float, Field(gt=0, le=86_400)] = 10.0
    workers: Annotated[int, Field(ge=0, le=MOST_WORKERS)] | None = None
    hang_s: Annotated[float, Field(ge=1)] = 60.0
    ray: Annotated[str, Field(min_length=1)] | None = None
    storage: StorageSettings = StorageSettings()

    @property
    def storage_options(self) -> dict[str, Any]:
        """As fsspec takes them."""
        storage = self.storage
        options = {
            "endpoint_url": storage.endpoint,
            "client_kwargs": storage.region and {"region_name": storage.region},
            "key": storage.key and storage.key.get_secret_value(),
            "secret": storage.secret and storage.secret.get_secret_value(),
            "anon": storage.anonymous,
        }
        return {key: value for key, value in options.items() if value}
