"""Fetching HLS over HTTPS for FFmpeg, which would forget which certificates to trust after the playlist."""

import base64
import ssl
from collections.abc import Mapping
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, HTTPSHandler, Request, build_opener

from pipeline.sources.camera.failures import CameraError


class SecureHls:
    """An `io_open` for `av.open`."""

    def __init__(self, verify: bool, ca_file: Path | str | None, timeout_s: float) -> None:
        context = ssl.create_default_context(cafile=ca_file)
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self._opener = build_opener(HTTPSHandler(context=context), HTTPCookieProcessor())
        self._timeout_s = timeout_s
        self._playlist = ""
        self._moved: tuple[str, str] | None = None
        """The playlist's folder as FFmpeg knows it, and where redirects led."""

    def __call__(self, url: str, _: int, options: Mapping[str, str]) -> HTTPResponse:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise CameraError(
                "the playlist's segments are encrypted, or not on the web. Use the RTSP stream."
            )
        login, at, host = parts.netloc.rpartition("@")
        url = parts._replace(netloc=host).geturl()
        if self._moved and url.startswith(self._moved[0]) and url != self._playlist:
            url = self._moved[1] + url.removeprefix(self._moved[0])
        request = Request(url)
        if at and urlsplit(url).netloc == host:
            request.add_unredirected_header(
                "Authorization", f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
            )
        if "end_offset" in options:
            request.add_header("Range", f"bytes={options.get('offset', 0)}-{int(options['end_offset']) - 1}")
        response: HTTPResponse = self._opener.open(request, timeout=self._timeout_s)
        if self._moved is None:
            self._playlist = url
            self._moved = urljoin(url, "."), urljoin(response.url, ".")
        return response
