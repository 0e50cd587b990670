"""Real Ray clusters. Each run has a process of its own, since Ray reads its settings as it is imported."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from types import SimpleNamespace

import av
import psutil
import pytest

import scenewatch
from tests.pipeline.batch.archives import archive, outcome, paused, start
from tests.pipeline.replay.replaying import events, replay
from tests.servers import free_port, wait_until
from tests.servers.ray_cluster import ROOT, RayCluster, private_variables, require_ray

OUTPUTS = {"mot": True, "video": True, "evidence": {"snapshots": ["crossing"]}}
SCRIPT = """
import json, sys
from functools import partial
from tests.pipeline.batch.archives import Pause, start

footage, out, address, flags, options = sys.argv[1:]
pause = partial(Pause, flags, 10, passes=address != "local")
run = start(footage, out, ray=address, rules=[pause], **json.loads(options))
run.wait()
sys.exit(not run.ok)
"""


@pytest.fixture
def proxy():
    """Variables that send every web request to a socket here, which must get none."""
    require_ray()
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url = f"http://127.0.0.1:{trap.getsockname()[1]}"
        yield {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost"}
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


@contextmanager
def running(footage, out, address, variables, **options):
    arguments = [footage, out, address, footage.parent, json.dumps(options)]
    command = [sys.executable, "-c", SCRIPT, *arguments]
    with subprocess.Popen(
        command, cwd=ROOT, env=os.environ | variables, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def listening_hosts(processes):
    connections = [connection for process in processes for connection in process.net_connections()]
    return {c.laddr.ip.removeprefix("::ffff:") for c in connections if c.status == psutil.CONN_LISTEN}


def without_evidence_names(found):
    for _, own in found.values():
        for event in own:
            event["data"].pop("snapshot", None)
    return found


def test_two_nodes_give_a_local_runs_result_though_one_is_killed(tmp_path, proxy):
    footage = archive(tmp_path / "in", ["a.mp4", "b.mp4", "c.mp4", "d.mp4"], seconds=12)
    local, out = tmp_path / "local", tmp_path / "out"
    start(footage, local, **OUTPUTS).wait()
    with (
        RayCluster(**proxy) as cluster,
        running(footage, out, cluster.address, cluster.variables, **OUTPUTS) as run,
    ):
        # Each node finishes one file, and waits in its second.
        wait_until(lambda: len(paused(tmp_path)) == 2 or run.poll() is not None)
        assert cluster.other_node_is_writing() and listening_hosts(cluster.processes()) == {"127.0.0.1"}
        cluster.kill_other_node()
        (tmp_path / "go").touch()
        assert "its worker was lost" in run.communicate()[1] and run.returncode == 0
    assert without_evidence_names(outcome(out)) == without_evidence_names(outcome(local))
    for name in "abcd":
        assert (out / f"{name}.mot.txt").read_bytes() == (local / f"{name}.mot.txt").read_bytes()
        with av.open(str(out / f"{name}.mp4")) as video:
            assert len(list(video.decode(video=0))) == 120
    named = [
        e["data"]["snapshot"] for _, own in outcome(out).values() for e in own if e["type"] == "crossing"
    ]
    moved = {"lines": {"gate": [0, 0.4, 1, 0.4]}}
    assert events(replay(out, **moved)) == events(replay(local, **moved)) != events(local)
    assert len(named) == 24 and all((out / name).stat().st_size for name in named)


def test_ray_local_keeps_to_loopback_and_leaves_nothing_running(tmp_path, proxy):
    footage = archive(tmp_path / "in", ["a.mp4"], seconds=11)
    with tempfile.TemporaryDirectory(prefix="ray-") as folder:
        variables = private_variables(folder) | proxy
        with running(footage, tmp_path / "out", "local", variables) as run:
            wait_until(lambda: paused(tmp_path) or run.poll() is not None)
            children = psutil.Process(run.pid).children(recursive=True)
            assert listening_hosts([*children, psutil.Process(run.pid)]) == {"127.0.0.1"}
            (tmp_path / "go").touch()
            assert (run.communicate()[1], run.returncode) == ("", 0)
        wait_until(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in children))
    assert outcome(tmp_path / "out")["a"][0]["frames"] == 110


def test_what_cannot_work_is_refused_before_anything_starts(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    with pytest.raises(scenewatch.UsageError, match=r"Cannot use Ray at .*refused"):
        start("a.mp4", tmp_path / "out", ray=f"127.0.0.1:{free_port()}")
    with pytest.raises(scenewatch.UsageError, match="--ray is for files"):
        start(f"rtsp://127.0.0.1:{free_port()}/road", tmp_path / "out", ray="auto")
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(scenewatch.UsageError, match="pip install ray"):
        start("a.mp4", tmp_path / "out", ray="auto")
    share = SimpleNamespace(mountpoint=str(tmp_path.resolve()), fstype="nfs4")
    monkeypatch.setattr(
        psutil, "disk_partitions", lambda all: [SimpleNamespace(mountpoint="/", fstype="ext4"), share]
    )
    with pytest.raises(scenewatch.UsageError, match="shared file system"):
        start("a.mp4", tmp_path / "out", ray="auto")
    assert not (tmp_path / "out").exists()
