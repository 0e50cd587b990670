"""Checks user-supplied settings, and words what is wrong with them in one line."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from detectors.errors import DetectorError

Settings = TypeVar("Settings", bound=BaseModel)


def parse_settings(kind: type[Settings], values: Mapping[str, Any], source: str) -> Settings:
    try:
        return kind.model_validate(dict(values))
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise DetectorError(f"{source}: {reason}.") from None
        key = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields)
            raise DetectorError(f"{source}: unknown setting {key!r}. Known settings: {known}.") from None
        raise DetectorError(f"{source}: {key} cannot be {values.get(str(key))!r}. {reason}.") from None
