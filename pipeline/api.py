"""The Python entry point."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from detectors.protocol import Detector
from pipeline.config.loading import load_settings
from pipeline.engine.run import Run
from pipeline.rules.protocol import Rule
from sinks.result import Sink

SourceLike = str | os.PathLike[str] | Mapping[str, Any]


def run(
    *sources: SourceLike | Sequence[SourceLike],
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
    listed = [
        source for given in sources for source in (given if isinstance(given, list | tuple) else [given])
    ]
    path = Path(config) if config else None
    options = {"sources": listed or None, **settings}
    return Run(load_settings(path, options), path, detector, rules, sinks, images)
