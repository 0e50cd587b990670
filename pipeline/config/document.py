"""A YAML file as plain data, remembering the line of every key."""

import re
from pathlib import Path
from typing import Any

import yaml

from pipeline.errors import UsageError

MAX_BYTES = 2_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 20
Place = tuple[str | int, ...]
_PASTED_SPACE = re.compile(rb"(?m)^[ -]*[\w-]+:\xc2\xa0")
"""As text copied from a web page has. YAML would take the whole line for one value."""
_NOTHING = ("", "~", "null", "Null", "NULL")


class Document:
    """Scalars stay text, for the settings to interpret: a camera called `no` or `007` keeps its name."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """With `content`, as if the file held that."""
        self.path = path
        self._lines: dict[Place, int] = {}
        try:
            if content is None:
                with path.open("rb") as file:
                    content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise UsageError(
                    f"{path} is over {MAX_BYTES // 10**6} MB, too large for a config. Give a YAML file."
                )
            self.content = content
            if pasted := _PASTED_SPACE.search(content):
                line = content.count(b"\n", 0, pasted.end()) + 1
                raise UsageError(f"{path}:{line}: a no-break space follows the key. Type a plain space.")
            root = yaml.compose(content, yaml.BaseLoader)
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
        except RecursionError:
            raise UsageError(f"{path} is nested more than {MAX_DEPTH} deep. Flatten it.") from None
        self.data = (self._plain(root, ()) if root else None) or {}
        if not isinstance(self.data, dict):
            raise UsageError(f"{path}:1: a config is a list of 'key: value' lines, such as 'model: yolo11n'.")

    def locate(self, place: Place) -> str:
        """`file:line` of a value, or of the nearest one around it."""
        while place and place not in self._lines:
            place = place[:-1]
        return f"{self.path}:{self._lines.get(place, 1)}"

    def _plain(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > MAX_DEPTH or len(self._lines) > MAX_VALUES:
            raise UsageError(
                f"{self.path} has over {MAX_VALUES:,} values or {MAX_DEPTH} levels. Check its aliases."
            )
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        return (
            None
            if isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NOTHING
            else node.value
        )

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
        # A key with nothing under it, as when its entries are commented out, is the same as no key.
        return {key: value for key, value in values.items() if value is not None}
