"""Opening a camera with FFmpeg, and what kind of stream it turns out to be."""

import errno
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard

from pipeline.config.address import Address
from pipeline.config.media import CameraTls
from pipeline.sources.camera.devices import open_device
from pipeline.sources.camera.failures import BROKEN, UNTRUSTED, CameraError
from pipeline.sources.camera.secure_hls import SecureHls
from pipeline.sources.decoder import DECODER_OPTIONS

_TIMEOUTS_S = (8, 5)
_WEB_TIMEOUTS_S = (10, 14)
"""For opening, and for each packet. HLS is silent between segments."""
_SEGMENTED = ("hls", "dash")
_ENDLESS_SIZES = (2**31 - 1, 2**32 - 1, 2**63 - 1)
"""What some cameras give as the Content-Length of a live stream."""
_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "live_start_index": "-1",
    "analyzeduration": "100000",
    "fpsprobesize": "0",
    "read_ahead_limit": "-1",
}


@dataclass(frozen=True)
class Connection:
    container: InputContainer
    stream: av.VideoStream
    finite: bool
    """A recording on a web server, which has an end."""
    segmented: bool
    stamped: bool
    """Whether its timestamps are real. FFmpeg invents 25 frames a second for MJPEG and bare streams."""


@contextmanager
def connect(address: Address, tls: CameraTls) -> Iterator[Connection]:
    with _open(address, tls) as container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise CameraError("the stream has no video. Check the path, and the camera's stream settings.")
        if stream.codec_context is None:
            raise CameraError("the video's codec is not supported. Set the camera to H.264 or H.265.")
        for other in container.streams:
            if other is not stream:  # HLS would download every variant.
                other.discard = Discard.all
        kind = container.format.name
        segmented = kind in _SEGMENTED
        finite = address.is_web and _has_an_end(container, stream)
        bare = container.format.flags & Flags.no_timestamps.value or kind.endswith(("jpeg", "_pipe"))
        yield Connection(container, stream, finite, segmented, finite or not bare)


def _has_an_end(container: InputContainer, stream: av.VideoStream) -> bool:
    kind, size = container.format.name, container.size or 0
    if kind not in (*_SEGMENTED, "mpjpeg") and size > 0 and size not in _ENDLESS_SIZES:
        return True
    # A live MP4 has no index, and gives the length of its first fragment as its own.
    return bool(container.duration) and ("mp4" not in kind or stream.frames > 0)


def _open(address: Address, tls: CameraTls) -> InputContainer:
    if address.scheme == "device":
        return open_device(address.url, _TIMEOUTS_S)
    container = _open_url(address, tls)
    if not (address.is_web and "mp4" in container.format.name and (container.size or 0) > 0):
        return container
    with container:
        try:
            next(container.demux())
            prefix = ""
        except av.FFmpegError:  # The index is at the end, and the server cannot go back from there.
            prefix = "cache:"
    return _open_url(address, tls, prefix)


def _open_url(address: Address, tls: CameraTls, prefix: str = "") -> InputContainer:
    verify = address.host not in (host.lower() for host in tls.unverified_hosts or ())
    # The TLS library inside PyAV looks for certificates only where its build machine kept them.
    ca_file = tls.ca_file or ssl.get_default_verify_paths().cafile
    options = DECODER_OPTIONS | _OPTIONS | {"tls_verify": str(int(verify))}
    options |= {"ca_file": str(ca_file)} if ca_file else {}
    timeouts_s = _WEB_TIMEOUTS_S if address.is_web else _TIMEOUTS_S
    fetch = None
    if address.scheme == "https" and ".m3u8" in address.url.lower():
        fetch, options["http_persistent"] = SecureHls(verify, ca_file, timeouts_s[0]), "0"
    began_at = time.monotonic()
    try:
        return av.open(prefix + address.url, options=options, timeout=timeouts_s, io_open=fetch)
    except av.FFmpegError as error:
        if time.monotonic() - began_at >= timeouts_s[0]:  # RTSP calls a silence invalid data.
            raise TimeoutError from None
        if error.errno != errno.EIO:
            raise
    # FFmpeg has this one code for an unknown name, an untrusted certificate and much else.
    socket.getaddrinfo(address.host, None)
    raise CameraError(UNTRUSTED if address.is_encrypted and verify else BROKEN)
