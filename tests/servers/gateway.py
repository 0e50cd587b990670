"""TLS, SASL and lost acknowledgements for the test broker, which has none: a proxy in front of it."""

import hashlib
import hmac
import socket
import socketserver
import ssl
import struct
import threading
from base64 import b64decode, b64encode
from contextlib import suppress

PRODUCE, METADATA, SASL_HANDSHAKE, API_VERSIONS, INIT_PRODUCER_ID, SASL_AUTHENTICATE = 0, 3, 17, 18, 22, 36
_AUTHENTICATION_FAILED = 58


def server_context(authority, demand_certificate=False):
    """For a server on loopback, certified by a `trustme.CA`."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    if demand_certificate:
        authority.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


class LoopbackServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self._tls = tls

    def finish_request(self, request, client):
        with suppress(OSError, EOFError):
            if self._tls:
                request = self._tls.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, client)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Gateway(LoopbackServer):
    def __init__(self, broker, tls=None, login=None):
        super().__init__(_Connection, tls)
        self.address = f"127.0.0.1:{self.port}"
        self.broker, self.login = broker, login
        self.requests = []
        """The API key of each."""
        self.acknowledging = True
        self.open = True
        """While false, each connection ends instead of getting an answer."""


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        gateway, self.admitted = self.server, self.server.login is None
        with socket.create_connection(("127.0.0.1", gateway.broker.port)) as broker:
            while True:
                request = _receive(self.request)
                key, _, correlation, name_length = struct.unpack_from(">hh4sh", request)
                body = request[10 + name_length :]
                gateway.requests.append(key)
                if key == SASL_HANDSHAKE:
                    exchange = (
                        self._plain() if body[2:] == b"PLAIN" else self._scram(f"sha{body[-3:].decode()}")
                    )
                    next(exchange)
                    answer = correlation + struct.pack(">hi", 0, 1) + body
                elif key == SASL_AUTHENTICATE:
                    answer = correlation + self._authenticate(exchange, request[3], body)
                elif key == API_VERSIONS or self.admitted:
                    _send(broker, request)
                    answer = _receive(broker)
                else:
                    return
                if not gateway.open or (key == PRODUCE and not gateway.acknowledging):
                    return
                if key == METADATA:  # The broker advertises its own port.
                    answer = answer.replace(*(b"0.1" + s.port.to_bytes(4) for s in (gateway.broker, gateway)))
                _send(self.request, answer)

    def _authenticate(self, exchange, version, body):
        """Version 2 has one-byte lengths for what is short, and empty tag lists."""
        assert version == 2
        message = body[(2 if body[1] < 128 else 3) : -1]
        reply = exchange.send(message)
        # A careless server's complaint, which repeats what it was sent.
        complaint = b"bad login " + message[:100] if reply is None else b""
        parts = b"".join(bytes([len(part) + 1]) + part for part in (complaint, reply or b""))
        return b"\0" + (_AUTHENTICATION_FAILED if reply is None else 0).to_bytes(2) + parts + bytes(9)

    def _plain(self):
        message = yield
        self.admitted = tuple(message.decode().split("\0")[1:]) == self.server.login
        yield b"" if self.admitted else None

    def _scram(self, digest):
        """RFC 5802."""
        user, password = self.server.login
        greeting = (yield).removeprefix(b"n,,")
        name, nonce = greeting.split(b",r=")
        challenge = b"r=" + nonce + b"more,s=" + b64encode(b"salt") + b",i=4096"
        response, proof = (yield challenge).split(b",p=")
        salted = hashlib.pbkdf2_hmac(digest, password.encode(), b"salt", 4096)
        transcript = b",".join([greeting, challenge, response])
        client_key = hmac.digest(salted, b"Client Key", digest)
        signature = hmac.digest(hashlib.new(digest, client_key).digest(), transcript, digest)
        expected = bytes(a ^ b for a, b in zip(client_key, signature, strict=True))
        self.admitted = name == b"n=" + user.encode() and b64decode(proof) == expected
        verifier = hmac.digest(hmac.digest(salted, b"Server Key", digest), transcript, digest)
        yield b"v=" + b64encode(verifier) if self.admitted else None


def _receive(connection):
    def exactly(count):
        data = b""
        while len(data) < count:
            if not (more := connection.recv(count - len(data))):
                raise EOFError
            data += more
        return data

    return exactly(int.from_bytes(exactly(4)))


def _send(connection, message):
    connection.sendall(len(message).to_bytes(4) + message)
