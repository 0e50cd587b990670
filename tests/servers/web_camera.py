"""A camera on HTTP that needs no other program: MJPEG, live HLS and plain files."""

import base64
import ssl
import threading
import time
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import av
import cv2
import trustme

from tests.footage import traffic
from tests.servers.camera import looped_packets


def make_certificate(folder, host="127.0.0.1"):
    """A (certificate, key) pair of paths, and the path of the authority that signed it."""
    authority = trustme.CA()
    issued = authority.issue_cert(host)
    paths = [folder / f"{host}-{part}.pem" for part in ("certificate", "key", "authority")]
    for path, pem in zip(
        paths, (issued.cert_chain_pems[0], issued.private_key_pem, authority.cert_pem), strict=True
    ):
        pem.write_to_path(path)
    return tuple(paths[:2]), paths[2]


class WebCamera:
    """Serves `/mjpeg`, `/live.m3u8` (after `cut_segments`) and the files in `folder`.

    Tests change its attributes as it runs: `down` refuses and ends streams, `frozen` keeps them open and
    silent, `draw` and `size` are the picture, and `segments` is how far the live playlist has got.
    """

    def __init__(self, folder, login=None, certificate=None, rate=20):
        self.folder, self.login, self.rate = folder, login, rate
        self.down = self.frozen = self.playlist_ended = False
        self.draw, self.size = traffic, None
        self.segments = 1
        self.byte_limit = None
        """Files are cut off after this many bytes."""
        self.requests = []
        """The path and Authorization header of each."""
        self._server = ThreadingHTTPServer(
            ("127.0.0.1", 0), lambda *given: _Handler(*given, directory=folder)
        )
        self._server.camera, self._server.handle_error = self, lambda *_: None
        self._scheme = "https" if certificate else "http"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def url(self, path="mjpeg", login=None):
        login = login or (self.login and ":".join(quote(part, safe="") for part in self.login))
        return f"{self._scheme}://{f'{login}@' if login else ''}127.0.0.1:{self._server.server_port}/{path}"

    def cut_segments(self, clip):
        """One-second segments of a clip that has a keyframe every second, and `whole.m3u8`."""
        options = {"hls_time": "1", "hls_playlist_type": "vod"}
        with (
            av.open(str(clip)) as source,
            av.open(str(self.folder / "whole.m3u8"), "w", options=options) as hls,
        ):
            stream = hls.add_stream_from_template(source.streams.video[0])
            for packet in looped_packets(clip, 1):
                packet.stream = stream
                hls.mux(packet)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.down, self.frozen = True, False
        self._server.shutdown()
        self._server.server_close()


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        camera, given = self.server.camera, self.headers["Authorization"]
        camera.requests.append((self.path, given))
        if camera.login and given != f"Basic {base64.b64encode(':'.join(camera.login).encode()).decode()}":
            self._start(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": "0"})
        elif camera.down:
            self.send_error(503)
        elif self.path.startswith("/mjpeg"):
            with suppress(OSError):
                self._stream(camera)
        elif self.path == "/live.m3u8":
            self._playlist(camera)
        else:
            super().do_GET()

    def _stream(self, camera):
        self._start(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        began = time.monotonic()
        while not camera.down:
            if not camera.frozen:
                image = camera.draw(time.monotonic() - began)
                jpeg = cv2.imencode(".jpg", cv2.resize(image, camera.size) if camera.size else image)[1]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg.tobytes() + b"\r\n")
            time.sleep(1 / camera.rate)

    def _playlist(self, camera):
        lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", "#EXT-X-MEDIA-SEQUENCE:0"]
        lines += [f"#EXTINF:1,\nwhole{number}.ts" for number in range(camera.segments)]
        body = "\n".join([*lines, "#EXT-X-ENDLIST\n" * camera.playlist_ended]).encode()
        self._start(200, {"Content-Type": "application/vnd.apple.mpegurl", "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def copyfile(self, source, output):
        output.write(source.read(self.server.camera.byte_limit))

    def log_message(self, *_):
        pass
