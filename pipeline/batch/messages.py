"""What passes between a run and its workers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from detectors.protocol import Detector
from pipeline.planning.planner import Job
from pipeline.results.batch import Batch
from pipeline.streams.stream import RunContext

_MOST_CODEC_THREADS = 4


@dataclass(frozen=True)
class Brief:
    """What a worker is told once, at its start."""

    context: RunContext
    """The worker gives each file its own `stop` and `hand_over`."""
    detector: Detector | None = None
    """A user's own."""
    default_model: str | None = None
    weights: dict[str | None, tuple[str, bytes]] = field(default_factory=dict)
    """For machines that may not have them: each model's file name and content."""
    cores: int = 1
    slots: int = 1
    """The files that it takes at once."""
    log_level: int = 0

    @property
    def codec_threads(self) -> int:
        return min(max(1, self.cores // self.slots), _MOST_CODEC_THREADS)


@dataclass(frozen=True, slots=True)
class Task:
    job: Job
    outputs: list[str] | None
    """The files to write. With None, the file's length is measured and nothing more."""
    length_s: float | None = None
    every_result: bool = False
    """Whether anyone reads the results that have no events."""
    careful: bool = False
    """Whether to be sure that the run knows of each new segment, before opening what may crash."""
    belongings: Mapping[str, bytes | None] = field(default_factory=dict)
    """For a remote worker: the source's files in the results folder."""


@dataclass(frozen=True)
class Orders:
    tasks: list[Task]
    stop: bool


@dataclass(frozen=True)
class Remote:
    """The first reply of a worker that cannot reach the results folder."""


@dataclass(frozen=True)
class Measured:
    name: str
    length_s: float


@dataclass(frozen=True)
class Ended:
    name: str
    error: str | None = None
    """Why the file failed, where no last batch says so."""
    runtime: str | None = None
    busy_s: float = 0.0
    stuck: bool = False
    """Its thread still runs, so the worker must be replaced."""


@dataclass(frozen=True)
class FilePart:
    """Part of an output, from a remote worker."""

    path: str
    offset: int
    data: bytes | None
    """None removes the file."""


@dataclass(frozen=True)
class LogLine:
    logger: str
    level: int
    text: str


@dataclass(frozen=True)
class Failure:
    """Of the outputs or the model, which ends the run."""

    error: Exception


Message = Batch | Remote | Measured | Ended | FilePart | LogLine | Failure
