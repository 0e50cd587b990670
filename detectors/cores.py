"""How many CPU cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil

CORES_VARIABLE = "SCENEWATCH_CORES"


def usable_cores() -> int:
    """Within its affinity, its container's quota, and the share that SCENEWATCH_CORES gives it."""
    process = psutil.Process()
    limits = [len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1]
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split()
        limits.append(math.ceil(int(quota) / int(period)))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ[CORES_VARIABLE]))
    return max(1, min(limits))


def core_limit() -> int | None:
    """None where the whole machine is usable, since libraries know best how to treat its hyper-threads."""
    cores = usable_cores()
    return cores if cores < (psutil.cpu_count() or 1) else None
