"""A real camera server (mediamtx) and publishers that loop clips into it, for tests and benchmarks."""

import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count
from pathlib import Path
from urllib.parse import quote

import av
import yaml

from tests.servers import free_port, is_listening, unavailable, wait_until


def find_mediamtx():
    return os.environ.get("SCENEWATCH_MEDIAMTX") or shutil.which("mediamtx")


def require_mediamtx():
    if not find_mediamtx():
        unavailable("needs mediamtx: put it on PATH or set SCENEWATCH_MEDIAMTX")


class CameraServer:
    """mediamtx on loopback. It can be killed, frozen, and started again on the same ports.

    `login` is the (user, password) that viewers need. `certificate` is a (certificate, key) pair of paths,
    which turns on RTSPS, and HTTPS for HLS.
    """

    def __init__(self, folder, login=None, certificate=None, hls=False):
        self.port, self.tls_port, self.hls_port = free_port(), free_port(), free_port()
        self.login = login
        self.log = Path(folder) / f"mediamtx-{self.port}.log"
        self._config = self.log.with_suffix(".yml")
        self._process = None
        user, password = login or ("any", "")
        config = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "writeQueueSize": 4096,
            **dict.fromkeys(("rtmp", "webrtc", "srt"), False),
            "hls": hls,
            "hlsAddress": f"127.0.0.1:{self.hls_port}",
            "hlsVariant": "mpegts",
            "hlsAlwaysRemux": True,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if certificate:
            config |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.tls_port}"}
            config["hlsEncryption"] = True
            for protocol in ("rtsp", "hls"):
                config[f"{protocol}ServerCert"], config[f"{protocol}ServerKey"] = map(str, certificate)
        self._config.write_text(yaml.safe_dump(config))

    def url(self, path, secure=False):
        login = ":".join(quote(part, safe="") for part in self.login) + "@" if self.login else ""
        scheme, port = ("rtsps", self.tls_port) if secure else ("rtsp", self.port)
        return f"{scheme}://{login}127.0.0.1:{port}/{path}"

    def publish(self, path, clip, **options):
        return Publisher(f"rtsp://127.0.0.1:{self.port}/{path}", clip, **options)

    def start(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                [find_mediamtx(), self._config], stdout=log, stderr=log, cwd=self.log.parent
            )
        wait_until(self._is_listening, "mediamtx")
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _is_listening(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"mediamtx stopped: {self.log.read_text()}")
        return is_listening(self.port)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def looped_packets(clip, loops=None):
    """The clip's video packets, with stamps that run on from one loop to the next."""
    offset = 0
    for _ in count() if loops is None else range(loops):
        with av.open(str(clip)) as source:
            stream, end = source.streams.video[0], 0
            step = round(1 / (Fraction(stream.guessed_rate) * Fraction(stream.time_base)))
            for packet in source.demux(stream):
                if packet.size:
                    end = max(end, packet.pts + step - (stream.start_time or 0))
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    yield packet
        offset += end


class Publisher:
    """Sends a clip at its own pace, on a thread, and publishes again whenever the server returns.

    `on_send(packet)` hears of each packet as it goes.
    """

    def __init__(self, url, clip, loops=None, on_send=None):
        self.connected = threading.Event()
        self.frozen = threading.Event()
        """While set, the connection stays open and silent."""
        self._url, self._clip, self._loops, self._on_send = url, clip, loops, on_send
        self._stop = threading.Event()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def stop(self):
        self._stop.set()
        self.thread.join(15)

    def _run(self):
        while not self._stop.is_set():
            with suppress(av.FFmpegError, OSError):
                return self._send()
            self.connected.clear()
            self._stop.wait(0.2)
        return None

    def _send(self):
        options = {"rtsp_transport": "tcp", "timeout": "5000000"}
        with av.open(self._url, "w", format="rtsp", options=options) as output:
            with av.open(str(self._clip)) as source:
                stream = output.add_stream_from_template(source.streams.video[0])
            output.start_encoding()
            self.connected.set()
            began = time.monotonic()
            for packet in looped_packets(self._clip, self._loops):
                tick_s = float(packet.time_base)
                late_s = time.monotonic() - began - packet.dts * tick_s
                if late_s > 2:  # A camera does not send what it missed.
                    began += late_s
                if self._stop.wait(max(0, -late_s)):
                    return
                if not self.frozen.is_set():
                    if self._on_send:
                        self._on_send(packet)
                    packet.stream = stream
                    output.mux(packet)

    def __enter__(self):
        wait_until(self.connected.is_set, "the publisher")
        return self

    def __exit__(self, *_):
        self.stop()
