"""How a class of machine behaves, as far as its name tells."""

import functools
import re
from enum import Enum


class Kind(Enum):
    TRUCK = "truck"
    """Comes and goes, and looks like the next one."""
    MOBILE = "mobile"
    """Works by driving to and fro."""
    STANDING = "standing"
    """Works where it stands, with an arm or a boom."""


_WORDS = {
    Kind.STANDING: ("excavator", "digger", "backhoe", "crane", "rig", "pump"),
    Kind.MOBILE: ("loader", "dozer", "bulldozer", "roller", "compactor", "grader", "forklift", "telehandler"),
    Kind.TRUCK: ("truck", "lorry", "dumper", "tipper", "mixer", "van"),
}


@functools.lru_cache(1024)
def kind_of(label: str) -> Kind:
    return _named_kind(label) or Kind.STANDING


def is_machine(label: str) -> bool:
    return _named_kind(label) is not None


def _named_kind(label: str) -> Kind | None:
    words = set(re.split(r"[\s_-]+", label.casefold()))
    return next((kind for kind, usual in _WORDS.items() if words.intersection(usual)), None)
