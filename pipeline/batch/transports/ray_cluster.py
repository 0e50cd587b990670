"""Workers as Ray actors. Only this module knows of Ray."""

import logging
import math
import os
import pickle
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import psutil

from detectors.cores import usable_cores
from pipeline.batch.messages import Message, Orders
from pipeline.batch.transports.protocol import WorkerLostError
from pipeline.errors import UsageError

_SHARED_FILE_SYSTEMS = (
    "nfs", "cifs", "smb", "afs", "ceph", "gluster", "lustre", "gpfs", "beegfs", "9p", "sshfs", "s3fs",
    "gcsfuse", "rclone", "juicefs", "mountpoint-s3",
)  # fmt: skip
_LOCAL_OBJECT_STORE_BYTES = 200_000_000


@contextmanager
def connected(address: str, out: Path) -> Iterator[None]:
    """To the cluster at `address`, or to a new one on this machine. A caller's own connection is kept."""
    _require_local_disk(out)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":  # Despite its name, this keeps Ray to the loopback address on any system.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs Ray. Run: pip install ray") from None
    if ray.is_initialized():
        yield
        return
    options: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
    with ExitStack() as starting:
        if threading.current_thread() is threading.main_thread():  # Ray would exit at SIGTERM.
            starting.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        if address == "local":
            starting.enter_context(without_api_server())
            options |= {
                "num_cpus": usable_cores(),
                "object_store_memory": _LOCAL_OBJECT_STORE_BYTES,
                "include_dashboard": False,
            }
        try:
            _knock(address)
            ray.init(address, **options)
        except Exception as error:  # Ray raises many kinds.
            remedy = (
                "Copy ~/.ray/auth_token from the cluster's head to this machine"
                if type(error).__name__ == "AuthenticationError"
                else "Give local, auto, or the HOST:PORT of a cluster that this machine has joined"
            )
            raise UsageError(f"Cannot use Ray at {address}: {_last_line(error)}. {remedy}.") from error
    try:
        yield
    finally:
        ray.shutdown()


def without_api_server() -> Any:
    """Even with the dashboard and usage statistics off, that server asks three clouds' metadata addresses."""
    return patch("ray._private.node.Node.start_api_server")


def resources() -> tuple[int, int]:
    """The cluster's cores and GPUs."""
    import ray

    totals = ray.cluster_resources()
    return int(totals.get("CPU", 0)), int(totals.get("GPU", 0))


def common_cores() -> int:
    """The largest number that divides every node's cores."""
    import ray

    return math.gcd(*(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])) or 1


class Actors:
    attempts = 3  # A lost node looks like a crash.

    def __init__(
        self, brief: bytes, out: Path, count: int | None, slots: int, per_gpu: int, memory_bytes: int
    ) -> None:
        """`per_gpu` is 0 where the CPU detects. Without a `count`, workers fill the cluster."""
        import ray

        self.slots = slots
        self._count = count
        self._per_gpu = per_gpu
        self._brief = ray.put(brief)
        home = None
        with suppress(Exception):  # A client of ray:// is on no node.
            home = ray.get_runtime_context().get_node_id()
        self._arguments = (home, str(out))
        self._actor: Any = ray.remote(_actor_class()).options(
            num_cpus=slots, num_gpus=1 / per_gpu if per_gpu else 0, memory=memory_bytes
        )

    def size(self) -> int:
        cores, gpus = resources()
        return self._count or max(1, min(cores // self.slots, gpus * self._per_gpu or cores))

    def start(self, number: int) -> "_Actor":
        return _Actor(self._actor.remote(*self._arguments), self._brief)


def _actor_class() -> type:
    class ScenewatchWorker:
        """Local to a function, so that Ray sends its code, and loads nothing heavy to find it."""

        def __init__(self, home: str | None, out: str) -> None:
            import ray

            from pipeline.batch.worker.endpoint import Endpoint

            at_home = ray.get_runtime_context().get_node_id() == home and Path(out).is_dir()
            self._endpoint = Endpoint(remote=not at_home)

        def answer(self, request: bytes) -> bytes:
            return self._endpoint.answer(request)

    return ScenewatchWorker


class _Actor:
    def __init__(self, handle: Any, brief: Any) -> None:
        self._handle = handle
        self._reply = handle.answer.remote(brief)

    def send(self, orders: Orders) -> None:
        self._reply = self._handle.answer.remote(pickle.dumps(orders))

    def receive(self, timeout_s: float) -> list[Message] | None:
        import ray

        try:
            return pickle.loads(ray.get(self._reply, timeout=timeout_s))
        except ray.exceptions.GetTimeoutError:
            return None
        except ray.exceptions.RayError as error:
            raise WorkerLostError(_last_line(error)) from error

    def close(self) -> None:
        import ray

        with suppress(ray.exceptions.RayError):
            ray.kill(self._handle)


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    if address not in ("local", "auto"):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("that is no address")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()


def _require_local_disk(out: Path) -> None:
    folder = out.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype.lower() if mounts else ""
    if kind.removeprefix("fuse.").startswith(_SHARED_FILE_SYSTEMS):
        raise UsageError(
            f"{out} is on a shared file system ({kind}), where SQLite is not safe. "
            "Give --out a folder on this machine's own disk: workers need not reach it."
        )


def _last_line(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[-1].split(". ")[0].rstrip(".")[:200]
