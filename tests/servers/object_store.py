"""A real S3 server on loopback: SeaweedFS, on `PATH` or in SCENEWATCH_WEED."""

import importlib.util
import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.servers import free_port, is_listening, unavailable, wait_until

KEY, SECRET = "test-key", "test-secret-4711"


def _weed():
    return os.environ.get("SCENEWATCH_WEED") or shutil.which("weed")


def require_object_store():
    if not (_weed() and importlib.util.find_spec("s3fs")):
        unavailable("needs the s3 extra, and SeaweedFS on PATH or in SCENEWATCH_WEED")


class ObjectStore:
    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()
        self.storage = {"endpoint": f"http://127.0.0.1:{self._port}", "key": KEY, "secret": SECRET}
        """The `storage` settings that reach it."""

    def __enter__(self):
        import fsspec

        user = {
            "name": "test",
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        (self._folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        parts = ("master", "volume", "filer", "s3")
        options = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")} | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": self._folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.minFreeSpace": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.port": self._port,
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "s3.config": "s3.json",
        }
        self._sockets = [
            Path(f"/tmp/seaweedfs-{part}-grpc-{options[f'{part}.port.grpc']}.sock") for part in parts
        ]
        command = [_weed(), "server", *(f"-{key}={value}" for key, value in options.items())]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            wait_until(lambda: is_listening(self._port), "SeaweedFS")
            self.files = fsspec.filesystem(
                "s3", endpoint_url=self.storage["endpoint"], key=KEY, secret=SECRET
            )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        for socket in self._sockets:
            socket.unlink(missing_ok=True)
