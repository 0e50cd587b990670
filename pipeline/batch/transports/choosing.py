"""Where a run's files are analysed, and by how many workers."""

import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from detectors.cores import usable_cores
from detectors.runtimes.base import NetworkDetector
from detectors.weights import find_weights
from pipeline.analysis.models import FALLBACK_MODEL, Model, Models
from pipeline.batch.messages import Brief
from pipeline.batch.transports.protocol import Transport
from pipeline.batch.transports.spawning import dismiss_spares
from pipeline.batch.transports.threads import Threads
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from pipeline.streams.stream import RunContext

_WORKER_BYTES = 550_000_000
"""With a small model. The weights and the pictures that wait for the video come on top."""
_PICTURES_BYTES = 300_000_000
_GPU_WORKER_BYTES = 2_000_000_000
_MOST_SLOTS = 16
_CORES_A_WORKER = 2
"""One interpreter keeps two busy, with half the memory and start-up of two."""
_CORES_A_GPU_WORKER = 4
_MOST_WORKERS_A_GPU = 4


@dataclass(frozen=True)
class Demand:
    context: RunContext
    models: Models
    used: Mapping[str | None, Model]
    """The files' models, by the names that their settings give."""
    files: int | None
    """Those with work to do. Unknown for a watched folder."""
    alone: bool
    """Whether the run has a single source, which a crash could take nothing else from."""
    with_cameras: bool = False

    @property
    def settings(self) -> Settings:
        return self.context.settings

    @property
    def own_detector(self) -> Model | None:
        return next((m for m in self.used.values() if not isinstance(m.detector, NetworkDetector)), None)


def choose(demand: Demand) -> Transport:
    settings, context = demand.settings, demand.context
    if settings.ray or settings.workers:
        if context.images:
            raise UsageError(
                "Pictures cannot leave a worker process. With images=True, leave out workers and ray."
            )
        return _actors(demand) if settings.ray else _processes(demand)
    # A user's objects may share state with the caller's code, so they move only on request.
    if settings.workers == 0 or demand.alone or context.images or context.rules or demand.own_detector:
        return _threads(demand)
    return _processes(demand)


def for_planning(settings: Settings) -> Settings:
    """Those with which the run loads its own copy of a model: a cluster's GPUs may all be elsewhere."""
    if settings.ray and _cluster_gpus(settings):
        return settings.model_copy(update={"device": "cpu", "runtime": "auto", "precision": "auto"})
    return settings


def _threads(demand: Demand) -> Transport:
    dismiss_spares()
    cores = usable_cores()
    slots = min(demand.files or _MOST_SLOTS, max(cores, _batch_size(demand)), _MOST_SLOTS)
    return Threads(Brief(demand.context, cores=cores, slots=slots), demand.models)


def _processes(demand: Demand) -> Transport:
    from pipeline.batch.transports.processes import Processes

    cores, devices = usable_cores(), _local_gpus(demand)
    wanted = (
        len(devices) * _workers_a_gpu(cores, len(devices)) if devices else math.ceil(cores / _CORES_A_WORKER)
    )
    room = max(1, int(0.8 * _free_bytes()) // _worker_bytes(demand, bool(devices)))
    count = min(demand.settings.workers or min(wanted, room), demand.files or cores)
    share = math.ceil(cores / count)
    useful = max(share, _batch_size(demand)) if devices else min(share, _CORES_A_WORKER)
    slots = min(useful, math.ceil((demand.files or cores * _MOST_SLOTS) / count), _MOST_SLOTS)
    briefs = [_sealed(demand, slots, share, device) for device in devices or [demand.settings.device]]
    return Processes(briefs, count, slots, polite=demand.with_cameras)


def _actors(demand: Demand) -> Transport:
    from pipeline.batch.transports import ray_cluster

    settings, gpus = demand.settings, _cluster_gpus(demand.settings)
    slots, per_gpu = math.gcd(ray_cluster.common_cores(), _CORES_A_WORKER), 0
    if gpus:
        cores, _ = ray_cluster.resources()
        per_gpu = _workers_a_gpu(cores, gpus)
        slots = min(cores // (gpus * per_gpu), _CORES_A_GPU_WORKER)
    slots = max(1, slots)
    brief = _sealed(demand, slots, slots, "cuda" if gpus else "cpu", with_weights=True)
    memory_bytes = _worker_bytes(demand, bool(gpus))
    return ray_cluster.Actors(
        brief, demand.context.out.absolute(), settings.workers, slots, per_gpu, memory_bytes
    )


def _sealed(demand: Demand, slots: int, cores: int, device: str, with_weights: bool = False) -> bytes:
    """A brief for another process, without the secrets that it has no use for."""
    import cloudpickle

    unneeded = dict.fromkeys(("kafka", "webhook")) | {"sources": [], "device": device}
    context = replace(
        demand.context,
        settings=demand.settings.model_copy(update=unneeded),
        out=demand.context.out.absolute(),
        stop=None,  # type: ignore[arg-type]
        hand_over=None,  # type: ignore[arg-type]
    )
    own, default = demand.own_detector, demand.used.get(None)
    brief = Brief(
        context,
        own.detector if own else None,
        FALLBACK_MODEL if default and default.name == FALLBACK_MODEL else None,
        {
            name: (f"{demand.used[name].digest}/{path.name}", path.read_bytes())
            for name, path in _weights(demand).items()
            if with_weights and path.is_file()
        },
        cores,
        slots,
        logging.getLogger("pipeline").getEffectiveLevel(),
    )
    try:
        return cloudpickle.dumps(brief)
    except Exception as error:  # Each kind of object refuses in its own way.
        raise UsageError(
            f"Your detector or rules cannot be sent to a worker process ({error}). "
            "Make them picklable, or leave out workers and ray."
        ) from error


def _weights(demand: Demand) -> dict[str | None, Path]:
    return {
        name: find_weights(name or model.name).path
        for name, model in demand.used.items()
        if isinstance(model.detector, NetworkDetector)
    }


def _worker_bytes(demand: Demand, on_gpu: bool) -> int:
    files = [
        file for path in _weights(demand).values() for file in (path.iterdir() if path.is_dir() else [path])
    ]
    settings = demand.settings
    pictures = _PICTURES_BYTES if settings.video is not False or settings.evidence.snapshots else 0
    return (
        (_GPU_WORKER_BYTES if on_gpu else _WORKER_BYTES) + pictures + 5 * sum(f.stat().st_size for f in files)
    )


def _free_bytes() -> int:
    limits = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # A container's limit.
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text(encoding="ascii")))
    return min(limits)


def _batch_size(demand: Demand) -> int:
    return max((getattr(model.detector, "batch_size", 1) for model in demand.used.values()), default=1)


def _workers_a_gpu(cores: int, gpus: int) -> int:
    """Decoding and tracking are the CPU's work, and one interpreter can use only a few cores."""
    return min(math.ceil(max(1, cores) / gpus / _CORES_A_GPU_WORKER), _MOST_WORKERS_A_GPU)


def _local_gpus(demand: Demand) -> list[str]:
    from detectors.loading import choose_runtime

    settings = demand.settings
    if demand.own_detector or (device := choose_runtime(settings.runtime, settings.device)[1]) == "cpu":
        return []
    if ":" in device:
        return [device]
    import torch

    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def _cluster_gpus(settings: Settings) -> int:
    from pipeline.batch.transports import ray_cluster

    if settings.device == "cpu" or settings.runtime == "openvino":
        return 0
    gpus = ray_cluster.resources()[1]
    if not gpus and settings.device != "auto":
        raise UsageError(f"The Ray cluster has no GPU for --device {settings.device}. Add one, or use cpu.")
    return gpus
