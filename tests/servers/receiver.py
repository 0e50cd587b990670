"""A webhook's receiving end."""

import json
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.servers.gateway import LoopbackServer


class Post(NamedTuple):
    path: str
    headers: object
    body: bytes
    status: int


class Receiver(LoopbackServer):
    def __init__(self, tls=None):
        super().__init__(_Handler, tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.posts = []
        self.status = lambda body: 200
        self.answer_headers = {}

    def accepted(self):
        return [json.loads(post.body) for post in self.posts if post.status == 200]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status(body)
        self.server.posts.append(Post(self.path, self.headers, body, status))
        # A careless server's answer, which repeats what it was sent.
        self.send_response(status, f"{self.path} {self.headers['Authorization']}")
        for name, value in self.server.answer_headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
