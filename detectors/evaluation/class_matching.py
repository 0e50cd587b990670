"""Which of a data set's classes each of a model's classes stands for."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from detectors.datasets.drafts import clean_name
from detectors.datasets.files import fold
from detectors.errors import DetectorError

UNMATCHED = -1

# Pascal VOC's names for classes that COCO also has.
_SYNONYMS = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
}


def find_class(name: str, names: Sequence[str]) -> list[int]:
    """The classes that go by a name: by exact spelling if any does, otherwise ever more loosely."""
    for form in (str.strip, fold, _bare, _common):
        if found := _by_form(form, tuple(names)).get(form(name)):
            return list(found)
    return []


def require_class(name: str, names: Sequence[str], owner: str) -> list[int]:
    if found := find_class(name, names):
        return found
    raise DetectorError(f"The {owner} has no class {name.strip()!r}. Use one of: {_listed(names)}.")


def match_classes(
    model_names: Sequence[str], data_names: Sequence[str], pairs: Sequence[str] = ()
) -> np.ndarray:
    """The data set's class id for each class id of the model, or UNMATCHED.

    Classes are matched by name. `pairs` such as "truck=vehicle" name the model's class, then the data set's.
    """
    targets = np.full(len(model_names), UNMATCHED)
    for index, name in enumerate(model_names):
        if len(found := find_class(name, data_names)) == 1:
            targets[index] = found[0]
    for index, name in parse_pairs(pairs, model_names).items():
        targets[index] = require_class(name, data_names, "data set")[0]
    if (targets == UNMATCHED).all():
        raise DetectorError(
            f"The model ({_listed(model_names, 8)}) and the data set ({_listed(data_names, 8)}) "
            "have no class in common. Pair them with --map MODEL_CLASS=DATA_CLASS."
        )
    return targets


def parse_pairs(pairs: Sequence[str], model_names: Sequence[str]) -> dict[int, str]:
    """The new name of each model class that a pair such as "car,truck=vehicle" mentions."""
    new_names: dict[int, str] = {}
    for pair in pairs:
        sources, equals, target = pair.rpartition("=")
        if not (equals and clean_name(target)):
            raise DetectorError(f"--map {pair!r} needs two names with '=' between, like truck=vehicle.")
        for source in [sources] if find_class(sources, model_names) else sources.split(","):
            new_names |= dict.fromkeys(require_class(source, model_names, "model"), clean_name(target))
    return new_names


@lru_cache(16)
def _by_form(form: Callable[[str], str], names: tuple[str, ...]) -> dict[str, list[int]]:
    indices = defaultdict(list)
    for index, name in enumerate(names):
        indices[form(name)].append(index)
    return indices


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]+", "", fold(name))


def _common(name: str) -> str:
    return _SYNONYMS.get(_bare(name), _bare(name))


def _listed(names: Sequence[str], most: int = 100) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (", ..." if len(distinct) > most else "")
