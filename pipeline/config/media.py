"""How cameras are trusted, and the snapshots, clips and recordings that are kept."""

import ssl
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Self

from pydantic import ByteSize, Field, field_validator

from pipeline.config.road import INCIDENT_TYPES, IncidentSettings
from pipeline.config.section import Names, Section
from pipeline.config.site import SAFETY_TYPES, SafetySettings
from pipeline.errors import UsageError

MAX_ROLL_S = 120
_EVENT_TYPES = (
    "track", "crossing", "zone_enter", "zone_exit", "dwell", "stopped", "wrong_way", "speeding", "congestion",
    "pedestrian", "visibility", "activity", "proximity", "camera", "traffic", "intrusion", "after_hours",
    "machine_time", "daily", "visit",
)  # fmt: skip
Roll = Annotated[float, Field(ge=0, le=MAX_ROLL_S)]


class CameraTls(Section):
    ca_file: Path | None = None
    """Certificates to trust instead of the system's."""
    unverified_hosts: Names | None = None

    def check(self) -> None:
        """Not a validator, since the path is not yet relative to its config there."""
        try:
            if self.ca_file:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(self.ca_file)
        except OSError:
            raise UsageError(
                f"camera_tls.ca_file: no certificate can be read from {self.ca_file}. Give a PEM file."
            ) from None


class EvidenceSettings(Section):
    snapshots: Names | None = None
    """The event types that get one."""
    clips: Names | None = None
    pre_roll_s: Roll = 5.0
    post_roll_s: Roll = 5.0

    @field_validator("snapshots", "clips")
    @classmethod
    def _not_misspelt(cls, types: list[str] | None) -> list[str] | None:
        """Users' own rules bring their own types, so only a near miss is refused."""
        for name in types or ():
            if name not in _EVENT_TYPES and (near := get_close_matches(name.lower(), _EVENT_TYPES, 1, 0.85)):
                raise ValueError(f"no event has the type {name!r}. Write {near[0]!r}")
        return types

    def with_snapshots_for(self, incidents: Iterable[IncidentSettings | None]) -> Self:
        kinds = {
            kind for each in incidents if each and each.snapshots for kind in each.types or INCIDENT_TYPES
        }
        return (
            self.model_copy(update={"snapshots": sorted({*(self.snapshots or ()), *kinds})})
            if kinds
            else self
        )

    def with_evidence_for(self, safety: Iterable[SafetySettings | None]) -> Self:
        wanted = {key for each in safety for key in ("snapshots", "clips") if each and getattr(each, key)}
        return self.model_copy(
            update={key: sorted({*(getattr(self, key) or ()), *SAFETY_TYPES}) for key in wanted}
        )


class MediaSettings(Section):
    camera_tls: CameraTls = CameraTls()
    evidence: EvidenceSettings = EvidenceSettings()
    segment_s: Annotated[float, Field(ge=1, le=86_400)] = 600.0
    media_cap: ByteSize = ByteSize(10 * 10**9)

    @field_validator("media_cap")
    @classmethod
    def _holds_something(cls, cap: ByteSize) -> ByteSize:
        if cap < 10**5:
            raise ValueError(f"{int(cap)} bytes would hold nothing. Add a unit, as in 50GB")
        return cap
