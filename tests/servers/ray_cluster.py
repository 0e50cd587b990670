"""A real Ray cluster of two nodes on loopback, owned by a process of its own."""

import importlib.util
import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.servers import unavailable

ROOT = Path(__file__).parents[2]


def require_ray():
    if not importlib.util.find_spec("ray"):
        unavailable("needs Ray: install the ray extra")


def private_variables(folder):
    """Keep Ray to loopback and to this folder, with no usage statistics and a token of its own."""
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
        "RAY_TMPDIR": str(folder),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class RayCluster:
    """A head and one other node, with a core each. Runs that use it need its `variables`."""

    def __init__(self, **variables):
        self._folder = tempfile.TemporaryDirectory(prefix="ray-")  # Socket paths must be short.
        self.variables = private_variables(self._folder.name) | variables

    def __enter__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=ROOT,
            env=os.environ | self.variables | {"PYTHONPATH": str(ROOT), "TMPDIR": self._folder.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        started = json.loads(self._process.stdout.readline())
        self.address, self._other = started["address"], psutil.Process(started["other_raylet"])
        return self

    def processes(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def other_node_is_writing(self):
        """Its workers cannot write into the results folder, and so have a scratch folder."""
        return any(Path(self._folder.name).glob("scenewatch-*/*"))

    def kill_other_node(self):
        _kill([self._other, *self._other.children(recursive=True)])

    def __exit__(self, *_):
        _kill(self.processes())
        with self._process:
            self._process.kill()
        self._folder.cleanup()


def _kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _main():
    from ray.cluster_utils import Cluster

    from pipeline.batch.transports.ray_cluster import without_api_server

    node = {"num_cpus": 1, "object_store_memory": 80_000_000, "node_ip_address": "127.0.0.1"}
    with without_api_server():
        cluster = Cluster()
        cluster.add_node(**node, include_dashboard=False, no_monitor=True, include_log_monitor=False)
        other = cluster.add_node(**node)
    raylet = other.all_processes["raylet"][0].process.pid
    print(json.dumps({"address": cluster.address, "other_raylet": raylet}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _main()
