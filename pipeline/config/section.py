"""What every part of a config shares: no unknown keys, and `${ENV}` references."""

import os
import re
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

REFERENCE = re.compile(r"\$\{(\w+)\}")


def expand(text: str) -> str:
    def value(reference: re.Match[str]) -> str:
        if reference[1] not in os.environ:
            raise ValueError(f"the environment variable {reference[1]} is not set. Set it before starting")
        return os.environ[reference[1]]

    return REFERENCE.sub(value, text)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )
    unexpanded: ClassVar[tuple[str, ...]] = ()
    """Fields that keep their references, to be expanded where they are used."""

    @field_validator("*", mode="before")
    @classmethod
    def _expand(cls, value: Any, field: ValidationInfo) -> Any:
        return expand(value) if isinstance(value, str) and field.field_name not in cls.unexpanded else value


def _printable(name: str) -> str:
    name = name.replace("\u00a0", " ").strip()
    visible = re.sub("[\u200c\u200d]", "", name)  # Persian and emoji are written with these joiners.
    if not (visible and visible.isprintable()):
        raise ValueError("a name must be visible text on one line")
    return name


def _listed(value: Any) -> Any:
    if isinstance(value, list):
        return [expand(item) if isinstance(item, str) else item for item in value]
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Name = Annotated[str, Field(max_length=100), AfterValidator(_printable)]
Names = Annotated[list[Name], Field(min_length=1), BeforeValidator(_listed)]
"""A list, or one string with commas."""
