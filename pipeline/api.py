"""The Python entry point."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from detectors.protocol import Detector
from pipeline.config.loading import load_settings
from pipeline.engine.run import Run
from pipeline.errors import UsageError
from pipeline.rules.protocol import Rule
from sinks.result import Sink

SourceLike = str | os.PathLike[str] | Mapping[str, Any]


def run(
    *sources: SourceLike | Iterable[SourceLike],
    config: str | os.PathLike[str] | None = None,
    detector: Detector | None = None,
    rules: Sequence[Callable[[], Rule]] = (),
    sinks: Sequence[Sink] = (),
    images: bool = False,
    **settings: Any,
) -> Run:
    """Prepare a run. Iterate over it for each frame's result, or call its `wait`.

    `settings` are the keys of a config file, and override `config`. Each of `rules` is called once per
    source to make that source's rule. With `images`, every result carries its picture.
    """
    listed = [source for given in sources for source in _each(given)]
    if not (isinstance(rules, Collection) and all(map(callable, rules))):
        raise UsageError("Each source needs a rule of its own. Give a list of classes, as in rules=[MyRule].")
    if not (isinstance(sinks, Collection) and all(_is_made(sink, "write", "close") for sink in sinks)):
        raise UsageError("Give a list of objects with write and close, as in sinks=[MySink()].")
    if detector is not None and not _is_made(detector, "detect", "class_names"):
        raise UsageError("A detector is an object with detect and class_names. For weights, use model=.")
    path = Path(config).expanduser() if config else None
    options = {"sources": listed or None, **settings}
    return Run(load_settings(path, options), path, detector, rules, sinks, images)


def _each(given: SourceLike | Iterable[SourceLike]) -> Iterable[SourceLike]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


def _is_made(value: object, *attributes: str) -> bool:
    return not isinstance(value, type) and all(hasattr(value, name) for name in attributes)
