"""How a model is trained. `configs/recipes/default.yaml` explains each value."""

from __future__ import annotations

from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from detectors.datasets.yaml_file import read_yaml
from detectors.errors import DetectorError
from detectors.paper.catalogue import find_architecture
from detectors.paper.settings import parse_settings
from detectors.paper.switches import Switches
from detectors.training.job import Job

SMALL_SET = 5000
"""With fewer training images than this, each recipe's `small_set` values apply."""

Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=64, le=4096)]
Zoom = Annotated[float, Field(ge=0.05, le=4)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]


def _listed(value: object) -> object:
    """`ignore: van` is a list of one."""
    return [value] if isinstance(value, str | int) else value


def _paired(names: object) -> object:
    """`classes: [car, truck]` keeps the data's names."""
    return {str(name): name for name in names} if isinstance(names, list) else names


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    classes: Annotated[dict[str, str | tuple[str, ...]], BeforeValidator(_paired), BeforeValidator(_listed)]
    ignore: Annotated[tuple[str, ...], BeforeValidator(_listed)]
    keep_classes: bool

    size: Side | None
    epochs: PositiveInt
    min_steps: NonNegativeInt
    batch: PositiveInt
    accumulate_to: PositiveInt
    replays: Annotated[int, Field(ge=0, le=100)]
    sum_over_batch: bool
    loss_gains: dict[Literal["box", "objectness", "class", "proposal_box"], NonNegativeFloat]

    optimiser: Literal["sgd", "adamw", "muon"]
    rate: PositiveFloat
    final_rate: Share
    decay: Literal["cosine", "steps"]
    warmup_epochs: NonNegativeFloat
    momentum: BelowOne
    nesterov: bool
    weight_decay: NonNegativeFloat
    ema: BelowOne
    mixed_precision: bool

    pretrained: bool
    frozen_stages: Annotated[int, Field(ge=0, le=4)]
    backbone_rate: PositiveFloat

    crops: Annotated[tuple[Side, ...], BeforeValidator(_listed)]
    zoom: Annotated[tuple[Zoom, Zoom], AfterValidator(lambda ends: tuple(sorted(ends)))]
    blur: Share
    mosaic: Share
    mixup: Share
    flip: Share
    fog: Share
    scale: BelowOne
    shift: Share
    hue: Share
    saturation: Share
    brightness: Share
    fade_steps: NonNegativeInt
    plain_steps: NonNegativeInt

    validations: PositiveInt


def resolve_settings(job: Job, small_set: bool) -> tuple[Switches, Recipe]:
    """Later sources win: the default recipe, the paper's, their small-set values, the user's own."""
    architecture = find_architecture(job.architecture)
    shipped = Path(str(resources.files("configs") / "recipes"))
    default, default_small = _read(shipped / "default.yaml")
    paper, paper_small = _read(shipped / f"{architecture.paper_model}.yaml")
    own, own_small = _read(job.recipe) if job.recipe else ({}, {})
    values = (
        default | paper | default_small | paper_small | own | own_small
        if small_set
        else default | paper | own
    )
    if "epochs" in own | own_small | dict(job.settings):
        values["min_steps"] = 0
    values = {
        name: value.lower() if isinstance(value, str) and name != "classes" else value  # As in AdamW or CIoU.
        for name, value in (values | dict(job.settings)).items()
    }

    kind = type(architecture.switches)
    for name in values:
        if name not in Recipe.model_fields and name not in kind.model_fields:
            raise DetectorError(
                f"{job.architecture} has no setting {name!r}. Switches: {', '.join(kind.model_fields)}. "
                f"Recipe values: {', '.join(Recipe.model_fields)}."
            )
    switches = {name: values.pop(name, value) for name, value in architecture.switches}
    return parse_settings(kind, switches, job.architecture), parse_settings(Recipe, values, job.architecture)


def _read(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A recipe's values, and those for small sets."""
    values = read_yaml(file, yaml.SafeLoader) or {}
    if not isinstance(values, dict) or not isinstance(small := values.pop("small_set", None) or {}, dict):
        raise DetectorError(f"{file} is not a recipe. Write one `name: value` a line, such as `rate: 0.001`.")
    return values, small
