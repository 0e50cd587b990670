"""The checks that every request passes, and the headers that every answer carries."""

import hmac

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.web.access import HOSTS_VARIABLE, Access

MOST_BODY_BYTES = 2_000_000
_OPEN = ("/healthz", "/login", "/api/login")
_MOST_OPEN_BYTES = 4000
"""Anyone may send to those, and JSON can take 25 times its size once it is parsed."""
_POLICY = (
    "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def cookie_for(token: str) -> tuple[str, str]:
    """Its name and value. Browsers share cookies among a host's ports, so each token has its own name."""
    digest = hmac.new(token.encode(), b"console", "sha256").hexdigest()
    return f"scenewatch-{digest[:8]}", digest[8:]


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        await (self._refusal(HTTPConnection(scope)) or self._app)(scope, receive, send_marked)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if not self._access.allows_host(headers.get("host", "")):
            return _refused(403, f"The console is not served under this name. Add it to {HOSTS_VARIABLE}.")
        if request.scope["method"] not in ("GET", "HEAD"):
            if not self._is_from_here(request):
                return _refused(403, "Another site cannot change anything here. Use the console's own page.")
            length = headers.get("content-length", "0")
            most = _MOST_OPEN_BYTES if path in _OPEN else MOST_BODY_BYTES
            if "transfer-encoding" in headers or not length.isdecimal() or int(length) > most:
                return _refused(413, f"Send at most {most:,} bytes, with a Content-Length.")
        if path in _OPEN or path.startswith("/static/") or self._has_token(request):
            return None
        if path == "/" and "text/html" in headers.get("accept", ""):
            return RedirectResponse("/login")
        refusal = _refused(401, "The token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'.")
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal

    @staticmethod
    def _is_from_here(request: HTTPConnection) -> bool:
        """Programs send neither header, and a page can forge neither."""
        headers = request.headers
        if headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return False
        return (
            "origin" not in headers
            or headers["origin"].partition("://")[2].lower() == headers["host"].lower()
        )

    def _has_token(self, request: HTTPConnection) -> bool:
        if not (token := self._access.token):
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        name, value = cookie_for(token)
        return same(request.cookies.get(name, ""), value) or (
            scheme.lower() == "bearer" and same(given.strip(), token)
        )


def _refused(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
