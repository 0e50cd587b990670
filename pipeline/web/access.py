"""Where the console listens, and who may use it."""

import ipaddress
import os
import re
import secrets
import socket
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from pipeline.errors import UsageError

TOKEN_VARIABLE = "SCENEWATCH_WEB_TOKEN"
HOSTS_VARIABLE = "SCENEWATCH_WEB_HOSTS"
_SHORTEST_TOKEN = 16
_ADDRESS = re.compile(r"(?:(?:\[(?P<six>[\w:.%]+)\]|(?P<host>[\w.-]+)):)?(?P<port>\d{1,5})", re.ASCII)


@dataclass(frozen=True)
class Access:
    names: frozenset[str] = frozenset({"localhost"})
    """Those that a Host header may give, apart from addresses."""
    public: bool = False
    """Whether other machines can reach it, directly or through a proxy."""
    token: str | None = field(default=None, repr=False)
    token_file: Path | None = None
    """Where it is kept, if it was generated."""

    @classmethod
    def to(cls, host: str, bound: str) -> "Access":
        """For a `host` as the user gave it, which is the address `bound`."""
        proxied = {name.strip().lower() for name in os.environ.get(HOSTS_VARIABLE, "").split(",")} - {""}
        public = bool(proxied) or not ipaddress.ip_address(bound).is_loopback
        machine = socket.gethostname().lower()
        names = {"localhost", host.lower(), *proxied, *([machine, f"{machine}.local"] if public else [])}
        token, file = os.environ.get(TOKEN_VARIABLE, "").strip() or None, None
        if public and not token:
            token = _kept_token(file := user_state_path("scenewatch") / "web-token")
        if token and not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},512}}", token):
            raise UsageError(
                f"The token in {file or TOKEN_VARIABLE} must be {_SHORTEST_TOKEN} to 512 ASCII characters "
                "without spaces. Remove it to have one generated."
            )
        return cls(frozenset(names), public, token, file)

    def allows_host(self, header: str) -> bool:
        """A page can point a name of its own at this machine, but cannot do that with an address."""
        if not (match := re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+?)\.?)(?::\d+)?", header.lower())):
            return False
        try:
            return ipaddress.ip_address(match[1] or match[2]).is_loopback or self.public
        except ValueError:
            return match[2] in self.names


@dataclass(frozen=True)
class Listener:
    socket: socket.socket
    access: Access
    url: str

    def close(self) -> None:
        self.socket.close()


def listen(address: str) -> Listener:
    """Take the port, before anything else is started. Port 0 is any free one."""
    match = _ADDRESS.fullmatch(address.strip())
    if not match or int(match["port"]) > 65_535:
        raise UsageError(f"--web {address} is not an address. Write a port such as 8080, or HOST:PORT.")
    host = match["six"] or match["host"] or "127.0.0.1"
    try:
        found = socket.getaddrinfo(host, int(match["port"]), type=socket.SOCK_STREAM)
        family, *_, place = min(found, key=lambda info: info[0] != socket.AF_INET)
        access = Access.to(host, str(place[0]))
        listening = socket.create_server(place[:2], family=family)
        # Connections inherit it. Otherwise each answer's body waits 40 ms for its head to be acknowledged.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except (OSError, UnicodeError) as error:
        numbered = isinstance(error, OSError) and (error.errno or 0) > 0
        cause = os.strerror(error.errno or 0) if isinstance(error, OSError) and numbered else "no such host"
        raise UsageError(
            f"The console cannot listen on {address}: {cause}. "
            "Give --web a free port, and an address of this machine."
        ) from error
    shown = socket.gethostname() if ipaddress.ip_address(place[0]).is_unspecified else host
    return Listener(
        listening, access, f"http://{f'[{shown}]' if ':' in shown else shown}:{listening.getsockname()[1]}"
    )


def _kept_token(path: Path) -> str:
    """The same after a restart, so that browsers and Prometheus stay signed in. Results never hold it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", errors="replace") as file:
            if not (token := file.read().strip()):
                file.write(token := secrets.token_urlsafe(24))
    except OSError as error:
        raise UsageError(
            f"Cannot keep the console's token in {path}: {error.strerror}. Give one in {TOKEN_VARIABLE}."
        ) from error
    return token
