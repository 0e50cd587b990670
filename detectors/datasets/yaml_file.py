"""Reading a small YAML file that a person wrote: a data set's description, or a recipe."""

from pathlib import Path
from typing import Any

import yaml

from detectors.datasets.files import read_text
from detectors.datasets.problems import refuse

MAX_MEGABYTES = 1
_MAX_VALUES = 100_000


def read_yaml(path: Path, loader: type[yaml.BaseLoader | yaml.SafeLoader]) -> Any:
    try:
        reader = loader(read_text(path, MAX_MEGABYTES))
        if (root := reader.get_single_node()) is None:
            return None
        _check(root, path)
        return reader.construct_document(root)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "unreadable text"
        raise refuse(path, f"not valid YAML ({cause}); correct it", mark and mark.line + 1) from None


def _check(root: yaml.Node, path: Path) -> None:
    """YAML itself lets a repeated key's last value win, and a few aliases stand for billions of values."""
    nodes = [root]
    for node in nodes:
        if len(nodes) > _MAX_VALUES:
            raise refuse(path, f"has over {_MAX_VALUES:,} values; check its aliases")
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            seen: dict[str, yaml.Node] = {}
            for key, value in node.value:
                nodes += [key, value]
                first = seen.setdefault(key.value, value) if isinstance(key, yaml.ScalarNode) else value
                if first is not value and yaml.serialize(first) != yaml.serialize(value):
                    raise refuse(path, f"{key.value!r} is given twice; remove one", key.start_mark.line + 1)
