"""How many workers there is room for, and how many files each takes at once."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from detectors.cores import usable_cores
from pipeline.batch.transports.demand import Demand

_WORKER_BYTES = 550_000_000
"""With a small model. The weights and the pictures that wait for the video come on top."""
_PICTURES_BYTES = 300_000_000
_GPU_WORKER_BYTES = 2_000_000_000
_MOST_SLOTS = 16
_CORES_A_WORKER = 2
"""One interpreter keeps two busy, with half the memory and start-up of two."""
_CORES_A_GPU_WORKER = 4
_MOST_WORKERS_A_GPU = 4


def in_process(demand: Demand) -> int:
    """The slots."""
    return min(demand.files or _MOST_SLOTS, max(usable_cores(), demand.batch_size), _MOST_SLOTS)


def on_this_machine(demand: Demand, gpus: int) -> tuple[int, int, int]:
    """The workers, and the slots and cores of each."""
    cores = usable_cores()
    wanted = gpus * _workers_a_gpu(cores, gpus) if gpus else math.ceil(cores / _CORES_A_WORKER)
    room = max(1, int(0.8 * _free_bytes()) // worker_bytes(demand, bool(gpus)))
    count = min(demand.settings.workers or min(wanted, room), demand.files or cores)
    share = math.ceil(cores / count)
    useful = max(share, demand.batch_size) if gpus else min(share, _CORES_A_WORKER)
    return count, min(useful, math.ceil((demand.files or cores * _MOST_SLOTS) / count), _MOST_SLOTS), share


def on_a_cluster(cores: int, common_cores: int, gpus: int) -> tuple[int, int]:
    """A worker's slots, and the workers for each GPU. `common_cores` divides every node's."""
    if not gpus:
        return math.gcd(common_cores, _CORES_A_WORKER), 0
    per_gpu = _workers_a_gpu(cores, gpus)
    return max(1, min(cores // (gpus * per_gpu), _CORES_A_GPU_WORKER)), per_gpu


def worker_bytes(demand: Demand, on_gpu: bool) -> int:
    files = [
        file for path in demand.weights.values() for file in (path.iterdir() if path.is_dir() else [path])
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


def _workers_a_gpu(cores: int, gpus: int) -> int:
    """Decoding and tracking are the CPU's work, and one interpreter can use only a few cores."""
    return min(math.ceil(max(1, cores) / gpus / _CORES_A_GPU_WORKER), _MOST_WORKERS_A_GPU)
