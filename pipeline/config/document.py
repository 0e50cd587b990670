"""A YAML file as plain data, remembering the line of every key."""

import logging
import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from pipeline.config.settings import FEATURES
from pipeline.errors import UsageError

log = logging.getLogger(__name__)

MAX_BYTES = 2_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 20
_MOST_TEXT = 5_000_000
"""Characters in all values, of which aliases can make many more than the file holds."""
Place = tuple[str | int, ...]
_PASTED_SPACE = re.compile(rb"(?m)^[ -]*+[\w-]+:\xc2\xa0")
"""As text copied from a web page has. YAML would take the whole line for one value."""
_NOTHING = ("", "~", "null", "Null", "NULL")
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class TooLargeError(UsageError):
    pass


class Document:
    """Scalars stay text, for the settings to interpret: a camera called `no` or `007` keeps its name."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """With `content`, as if the file held that."""
        self.path = path
        self._lines: dict[Place, int] = {}
        self._characters = 0
        try:
            if content is None:
                with path.open("rb") as file:
                    content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise TooLargeError(
                    f"{path} is over {MAX_BYTES // 10**6} MB, too large for a config. Give a smaller one."
                )
            self.content = content
            if pasted := _PASTED_SPACE.search(content):
                line = content.count(b"\n", 0, pasted.end()) + 1
                raise UsageError(f"{path}:{line}: a no-break space follows the key. Type a plain space.")
            try:
                root = self._composed(_FAST_LOADER)
            except yaml.YAMLError:  # libyaml is ten times as fast, but refuses the likes of `{points:[...]}`.
                root = self._composed(yaml.BaseLoader)
        except OSError as error:
            remedy = "Check the path, or write one with `scenewatch init`."
            raise UsageError(f"Cannot read the config {path}: {error.strerror}. {remedy}") from error
        except yaml.MarkedYAMLError as error:
            # The error's own text quotes the line, which may hold a password.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            remedy = "Indent with spaces, and put quotes around text that has any of : # { } [ ] @ %."
            raise UsageError(f"{path}:{line}: not valid YAML ({error.problem}). {remedy}") from None
        except yaml.YAMLError:
            raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        self.data = (self._plain(root, ()) if root else None) or {}
        if not isinstance(self.data, dict):
            raise UsageError(f"{path}:1: a config is a list of 'key: value' lines, such as 'model: yolo11n'.")

    def locate(self, place: Place) -> str:
        """`file:line` of a value, or of the nearest one around it."""
        while place and place not in self._lines:
            place = place[:-1]
        return f"{self.path}:{self._lines.get(place, 1)}"

    def _composed(self, loader: Any) -> yaml.Node | None:
        """Limits come first, since libyaml would overflow the stack on deep nesting."""
        depth = values = 0
        for event in yaml.parse(self.content, loader):
            values += isinstance(event, yaml.NodeEvent)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            self._check_size(depth, values)
        return yaml.compose(self.content, loader)

    def _check_size(self, depth: int, values: int) -> None:
        if depth > MAX_DEPTH:
            raise UsageError(f"{self.path} is nested over {MAX_DEPTH} deep. Check its brackets and aliases.")
        if values > MAX_VALUES or self._characters > _MOST_TEXT:
            raise TooLargeError(
                f"{self.path} has over {MAX_VALUES:,} values or {_MOST_TEXT // 10**6} MB of text, "
                "counting what aliases repeat. Split it into several configs."
            )

    def _plain(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._characters += len(node.value)
        self._check_size(len(place), len(self._lines))
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        assert isinstance(node, yaml.ScalarNode)
        if node.style or node.value not in _NOTHING:
            return node.value
        if not node.value and _is_feature(place):
            _warn_of_bare_feature(self.locate(place), str(place[-1]))
        return None

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in node.value:
            where = f"{self.path}:{key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise UsageError(
                    f"{where}: a key must be plain text. Put quotes around any text with braces."
                )
            if key.value in values:
                raise UsageError(f"{where}: {key.value!r} is given twice. Remove or rename one.")
            self._lines[*place, key.value] = key.start_mark.line + 1
            values[key.value] = self._plain(value, (*place, key.value))
        if isinstance(values.get("<<"), dict):
            values = values.pop("<<") | values
        # A key with nothing under it is the same as no key.
        return {key: value for key, value in values.items() if value is not None}


@cache  # The console reads the file again with every drawing.
def _warn_of_bare_feature(where: str, key: str) -> None:
    log.warning("%s: %r has nothing under it, so it is ignored. Write true or false after it.", where, key)


def _is_feature(place: Place) -> bool:
    return (len(place) == 1 or (len(place) == 3 and place[0] == "sources")) and place[-1] in FEATURES
