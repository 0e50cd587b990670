"""The classes and functions that a checkpoint may name: this project's own, and a few plain ones."""

from functools import cache, reduce
from importlib import import_module
from types import MemberDescriptorType
from typing import Any

from sinks.checkpoint import CheckpointError

_PACKAGES = ("pipeline", "trackers", "sinks")
_OTHERS = frozenset(
    {
        "supervision.detection.core:Detections",
        "collections:Counter",
        "collections:deque",
        *(f"builtins:{name}" for name in ("int", "float", "list", "dict", "set")),
    }
)
_MOVED = {
    "pipeline.engine.analysis": "pipeline.analysis.analysis",
    "pipeline.engine.closeups": "pipeline.analysis.closeups",
    "pipeline.engine.file_clips": "pipeline.streams.file_clips",
    "pipeline.engine.record": "pipeline.results.record",
    "pipeline.engine.rulebook": "pipeline.results.rulebook",
    "pipeline.engine.tiles": "pipeline.analysis.asking",
    "pipeline.measure.machines.watch": "pipeline.analysis.machines",
    "pipeline.schedule": "pipeline.analysis.schedule",
}
"""Modules as released checkpoints name them, and where they are now."""


@cache
def name_of(named: Any) -> str:
    name = f"{named.__module__}:{named.__qualname__}"
    if find(name) is not named:
        raise _refused(name)
    return name


@cache
def find(name: str) -> Any:
    module, _, path = name.partition(":")
    module = _MOVED.get(module, module)
    if name not in _OTHERS and module.partition(".")[0] not in _PACKAGES:
        raise _refused(name)
    try:
        found: Any = reduce(getattr, path.split("."), import_module(module))
        own_name = f"{found.__module__}:{found.__qualname__}"
    except (ImportError, AttributeError):
        raise _refused(name) from None
    if own_name != f"{module}:{path}":  # Something that the module only imports.
        raise _refused(name)
    return found


@cache
def slots_of(kind: type) -> tuple[str, ...]:
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return tuple(
        name for name, member in members if isinstance(member, MemberDescriptorType) and name != "__dict__"
    )


def _refused(name: str) -> CheckpointError:
    return CheckpointError(f"{name.replace(':', '.')} cannot be saved as plain data")
