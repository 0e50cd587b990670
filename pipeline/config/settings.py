"""Everything that a run can be told. docs/configuration.md describes each key."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from pipeline.config.address import lacks_scheme
from pipeline.config.batch import BatchSettings
from pipeline.config.calibration import Calibration
from pipeline.config.delivery import DeliverySettings
from pipeline.config.history import HistorySettings
from pipeline.config.media import MediaSettings
from pipeline.config.road import Carriageway, IncidentSettings, TrafficSettings
from pipeline.config.section import Name, Names, Section, expand
from pipeline.config.shapes import Line, Outline, Zone
from pipeline.config.site import ActivitySettings, SafetySettings
from pipeline.config.timezone import TimeZoneName

MAX_SHAPES = 1000
_LONGEST_PATH = 10_000
SHAPE_KINDS = ("lines", "zones", "masks", "carriageways")
FEATURES = ("incidents", "traffic", "activity", "safety")
WHOLE_VALUES = ("model", "classes", "machines", "calibration", "timezone")
"""A source's own value replaces the run's."""


def _usable_path(path: str | Path) -> str | Path:
    """Not left to pydantic, whose checks of length refuse a file name that is not Unicode."""
    if not 0 < len(str(path)) <= _LONGEST_PATH:
        raise ValueError(f"should have 1 to {_LONGEST_PATH:,} characters")
    try:
        Path(path).expanduser()
    except RuntimeError:
        raise ValueError("no user has the name after ~. Start it with ~/ or with ./") from None
    return path


PathText = Annotated[
    str,
    BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value),
    AfterValidator(_usable_path),
]
Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class SceneSettings(Section):
    """What to look for. Given for the run, and optionally again for a source."""

    model: PathText | None = None
    classes: Names | None = None
    machines: Names | None = None
    """The classes that keep their id while hidden or parked, and whose movement is measured."""
    lines: dict[Name, Line] = Field(default_factory=dict, max_length=MAX_SHAPES)
    zones: dict[Name, Zone] = Field(default_factory=dict, max_length=MAX_SHAPES)
    masks: dict[Name, Outline] = Field(default_factory=dict, max_length=MAX_SHAPES)
    carriageways: dict[Name, Carriageway] = Field(default_factory=dict, max_length=MAX_SHAPES)
    calibration: Calibration | None = None
    incidents: IncidentSettings | None = None
    traffic: TrafficSettings | None = None
    activity: ActivitySettings | None = None
    safety: SafetySettings | None = None
    timezone: TimeZoneName | None = None
    join: bool | None = None

    @property
    def tzinfo(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None


class SourceSettings(SceneSettings):
    unexpanded = ("input",)

    input: PathText = Field(repr=False)
    name: Name | None = None
    start: AwareDatetime | None = None

    @model_validator(mode="before")
    @classmethod
    def _input_alone(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | SourceSettings) else {"input": value}

    @field_validator("input")
    @classmethod
    def _can_be_shown(cls, value: str) -> str:
        if lacks_scheme(expand(value)):  # Taken for a file, its password would be in every message.
            raise ValueError("this looks like a camera's URL. Start it with rtsp:// or http://")
        return value

    def within(self, run: SceneSettings) -> "SourceSettings":
        """These settings, with the run's filling the gaps. Shapes are merged by name."""
        shapes = {  # The run's are not copied for each of a long list of files.
            kind: getattr(run, kind) | getattr(self, kind) if getattr(self, kind) else getattr(run, kind)
            for kind in SHAPE_KINDS
        }
        whole = {key: getattr(self, key) or getattr(run, key) for key in WHOLE_VALUES}
        whole["join"] = run.join if self.join is None else self.join
        features = {}
        for key in FEATURES:
            own, shared = getattr(self, key), getattr(run, key)
            feature = own.over(shared) if own else shared
            features[key] = feature if feature and feature.enabled else None
        return self.model_copy(update=whole | shapes | features)


class Settings(SceneSettings, DeliverySettings, MediaSettings, BatchSettings):
    sources: list[SourceSettings] = Field(default_factory=list)
    out: Annotated[Path, AfterValidator(_usable_path)] | None = None
    video: bool | None = None
    mot: bool = False
    history: HistorySettings = HistorySettings()
    duration: Annotated[float, Field(gt=0)] | None = None

    every_frame: bool = False
    confidence: Annotated[float, Field(gt=0, lt=1)] | None = None
    size: Annotated[int, Field(ge=64, le=4096)] | None = None
    runtime: Annotated[Literal["auto", "openvino", "torch"], Lower] = "auto"
    device: Annotated[str, Lower] = "auto"
    precision: Annotated[Literal["auto", "int8", "bf16", "f16", "f32"], Lower] = "auto"

    _from_options: frozenset[str] = PrivateAttr(frozenset())

    @property
    def from_options(self) -> frozenset[str]:
        """The keys that were given apart from the config. A replay's config need not repeat them."""
        return self._from_options

    def with_options_noted(self, keys: Iterable[str]) -> Self:
        noted = self.model_copy()
        noted._from_options = frozenset(keys)
        return noted
