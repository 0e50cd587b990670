"""Plain data as YAML text, laid out as the shipped configs are. Scalars are text, as in a `Document`."""

import json
import re
from typing import Any

import yaml

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_WORDS = re.compile(r"[\w./][\w./ -]*(?<! )")


def as_text(value: Any) -> Any:
    """The value as a `Document` would read it back."""
    if isinstance(value, dict):
        return {str(key): as_text(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [as_text(item) for item in value]
    if isinstance(value, float):
        return f"{value:.10f}".rstrip("0").rstrip(".")
    return str(value).lower() if isinstance(value, bool) else str(value)


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return value if _NUMBER.fullmatch(value) or value in ("off", "true", "false") else name(value)


def name(text: str) -> str:
    """In quotes unless every YAML reader takes it for the same text, which `no` and `007` are not."""
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))
    return text if _WORDS.fullmatch(text) and tag.endswith(":str") else json.dumps(text, ensure_ascii=False)


def after_key(value: Any, column: int) -> str:
    """What follows the colon of a key that stands in `column`."""
    inner = "\n" + " " * (column + 2)
    if isinstance(value, dict) and any(isinstance(item, dict | list) for item in value.values()):
        return inner + pairs(value, column + 2)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "".join(f"{inner}- {after_dash(item, column + 4)}" for item in value)
    return f" {flow(value)}"


def after_dash(value: Any, column: int) -> str:
    """A list's item that starts in `column`."""
    nested = isinstance(value, dict) and any(isinstance(item, dict) for item in value.values())
    return pairs(value, column) if nested or (isinstance(value, dict) and "input" in value) else flow(value)


def pairs(values: dict[str, Any], column: int) -> str:
    """The first is not indented."""
    lines = (f"{name(key)}:{after_key(item, column)}" for key, item in values.items())
    return f"\n{' ' * column}".join(lines)
