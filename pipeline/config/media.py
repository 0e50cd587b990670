"""How cameras are trusted, and the snapshots, clips and recordings that are kept."""

from pathlib import Path
from typing import Annotated

from pydantic import ByteSize, Field, field_validator

from pipeline.config.section import Names, Section

MAX_ROLL_S = 120
Roll = Annotated[float, Field(ge=0, le=MAX_ROLL_S)]


class CameraTls(Section):
    ca_file: Path | None = None
    """Certificates to trust instead of the system's."""
    unverified_hosts: Names | None = None


class EvidenceSettings(Section):
    snapshots: Names | None = None
    """The event types that get one."""
    clips: Names | None = None
    pre_roll_s: Roll = 5.0
    post_roll_s: Roll = 5.0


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
