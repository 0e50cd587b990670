"""What is kept for replays and reports."""

from typing import Annotated

from pydantic import ByteSize, Field

from pipeline.config.section import Section


class HistorySettings(Section):
    tracks: bool = True
    pictures: bool = True
    """The still and the slit-scans."""
    camera_cap: Annotated[ByteSize, Field(ge=10**6)] = ByteSize(10**9)
    """For each camera. Files keep everything."""
