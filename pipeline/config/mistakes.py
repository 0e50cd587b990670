"""What is wrong with a config or an option, as one line that says where and what would work."""

import typing
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pipeline.config.document import Document, Place
from pipeline.config.settings import Settings
from pipeline.errors import nearest_name

_REMEDIES = {
    ("missing",): "this is required. Add it",
    ("float_parsing", "float_type"): "should be a number, with no unit and with a point for decimals",
    ("int_parsing", "int_type", "int_from_float"): "should be a whole number, with no unit",
    ("bool_parsing", "bool_type"): "should be true or false",
    ("string_type",): "should be text. Put quotes around any that has brackets, or a colon and a space",
    ("list_type", "tuple_type"): "should be a list. Write [a, b], or start each line with '- '",
    ("dict_type", "model_type"): "should be 'key: value' lines, indented under it and with no '- '",
    ("too_long",): "has more than {max_length:,} entries. Remove some",
    ("too_short",): "is empty. Fill it in, or remove it",
    ("timezone_aware",): "needs its offset from UTC, as in 2027-01-03T08:00:00+01:00",
}
"""By pydantic's types of error, whose own words are those of Python."""


def explain(error: ValidationError, document: Document | None, options: Mapping[str, Any]) -> str:
    # A misspelt key also causes a "missing" error, but is the one to fix.
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = tuple(part for part in problem["loc"] if part != "[key]")
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    given = options.get(str(place[0])) if place else None
    from_option = given is not None and (
        not isinstance(given, Mapping) or len(place) < 2 or place[1] in given
    )
    where = f"{document.locate(place)}: " if document and not from_option else ""
    message = _message(problem, place).rstrip(".")
    return where + (f"{key}: " if key else "") + message + ("" if message.endswith("?") else ".")


def _message(problem: ErrorDetails, place: Place) -> str:
    if problem["type"] == "extra_forbidden":
        valid = _keys_at(place[:-1])
        return "unknown key." + (nearest_name(str(place[-1]), valid) or f" Valid keys: {', '.join(valid)}")
    for types, remedy in _REMEDIES.items():
        if problem["type"] in types:
            return remedy.format_map(problem.get("ctx", {}))
    return problem["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _keys_at(place: Place) -> list[str]:
    model: type[BaseModel] = Settings
    skip_name = False
    for part in place:
        if isinstance(part, str) and not skip_name:
            annotation = model.model_fields[part].annotation
            model, skip_name = next(_sections(annotation)), typing.get_origin(annotation) is dict
        else:
            skip_name = False
    return list(model.model_fields)


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections(argument)
