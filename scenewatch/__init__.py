"""Scenewatch's public API. Every other package is internal."""

from detectors.errors import DetectorError
from detectors.protocol import Detector
from pipeline.api import run
from pipeline.engine.run import Run
from pipeline.errors import UsageError
from pipeline.rules.protocol import Rule, Scene
from sinks.errors import OutputError
from sinks.event import Event
from sinks.result import FrameResult, Sink

__all__ = [
    "Detector",
    "DetectorError",
    "Event",
    "FrameResult",
    "OutputError",
    "Rule",
    "Run",
    "Scene",
    "Sink",
    "UsageError",
    "run",
]
