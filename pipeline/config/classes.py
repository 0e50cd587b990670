"""Checking class names against a model's."""

import re
from collections.abc import Sequence

from pipeline.config.checks import check_site
from pipeline.config.settings import SourceSettings
from pipeline.config.shapes import Line, Zone
from pipeline.errors import UsageError, nearest_name
from trackers.machines.kinds import Kind, is_machine, kind_of

_ROLES = {
    "vehicles": ("car", "truck", "bus", "motorcycle", "motorbike", "van", "lorry", "dump truck", "vehicle"),
    "people": ("person", "pedestrian"),
}
"""The classes that incidents watch, of those that are tracked, unless the config names its own."""


def with_model_classes(source: SourceSettings, class_names: Sequence[str]) -> SourceSettings:
    """The same settings with every class spelt as the model spells it. Refuses those that cannot work."""
    known = {_plain(name): name for name in class_names if name != "N/A"}

    def spelt(names: list[str] | None) -> list[str] | None:
        for name in names or ():
            if _plain(name) not in known:
                hint = nearest_name(name, known.values())
                raise UsageError(
                    f"The model has no class {name!r}.{hint} Its classes: {', '.join(known.values())}."
                )
        return names and sorted({name if name in class_names else known[_plain(name)] for name in names})

    def watched(key: str, names: list[str] | None) -> list[str] | None:
        classes = spelt(names)
        if classes and tracked and (untracked := set(classes) - set(tracked)):
            raise UsageError(f"{key} watches {min(untracked)!r}, which is not tracked. Add it to 'classes'.")
        return classes

    update: dict[str, object] = {"classes": (tracked := spelt(source.classes))}
    for kind, keys in (("lines", ["classes"]), ("zones", ["classes", "forbidden"])):
        update[kind] = {
            name: shape.model_copy(
                update={key: watched(f"{kind}.{name}", getattr(shape, key)) for key in keys}
            )
            for name, shape in getattr(source, kind).items()
        }
    if incidents := source.incidents:
        roles = {
            role: watched(f"incidents.{role}", getattr(incidents, role))
            or sorted(name for name in tracked or class_names if _plain(name) in usual)
            for role, usual in _ROLES.items()
        }
        update["incidents"] = incidents.model_copy(update=roles)
    update["machines"] = spelt(source.machines) or _usual_machines(source, class_names)
    if safety := source.safety:
        usual_people = [
            name for name in tracked or class_names if _plain(name) in (*_ROLES["people"], "worker")
        ]
        update["safety"] = safety.model_copy(
            update={"people": watched("safety.people", safety.people) or usual_people}
        )
    checked = source.model_copy(update=update)
    check_site(checked)
    return checked


def _usual_machines(source: SourceSettings, class_names: Sequence[str]) -> list[str] | None:
    """Trucks count only on a site: a road's are traffic."""
    machines = sorted(filter(is_machine, class_names))
    knows_plant = any(kind_of(name) is not Kind.TRUCK for name in machines)
    on_site = source.activity or source.safety or (knows_plant and not (source.incidents or source.traffic))
    return machines if machines and on_site else None


def with_shapes_narrowed(source: SourceSettings) -> SourceSettings:
    """The same settings with each line and zone watching only those of its classes that are tracked."""
    tracked = {_plain(name) for name in source.classes or ()}

    def narrowed(shape: Line | Zone) -> Line | Zone:
        kept = [name for name in shape.classes or () if _plain(name) in tracked]
        return shape.model_copy(update={"classes": kept}) if kept else shape

    shapes = {
        kind: {name: narrowed(shape) for name, shape in getattr(source, kind).items()}
        for kind in ("lines", "zones")
    }
    return source.model_copy(update=shapes)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold())
