"""A source's `about.json`: the settings under which its history was made."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pipeline.config.entries import identity
from pipeline.config.settings import SourceSettings
from sinks.result import Shape


def described(settings: SourceSettings, size: tuple[int, int], shapes: Sequence[Shape]) -> dict[str, Any]:
    kept = settings.model_dump(mode="json", exclude_defaults=True) | {"input": identity(settings.input)}
    return {"size": list(size), "shapes": [asdict(shape) for shape in shapes], "settings": kept}
