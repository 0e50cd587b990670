"""A camera's URL: the form that FFmpeg opens, and the form without secrets that everything else sees."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pipeline.config.section import REFERENCE, expand
from pipeline.errors import UsageError

_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "device")
# A password may hold anything, so the login runs to the last @, unless the "user" before it is a path.
_LOGIN = r"[^:/?]*(?::.*)?"
_URL = re.compile(
    rf"(?P<scheme>[a-z][a-z0-9+]*)://(?:(?P<login>(?!\[){_LOGIN})@)?(?P<host>[^/?#]*)(?P<rest>.*)",
    re.I | re.S,
)
_BARE_LOGIN = re.compile(r"(\w*//)?[\w.@-]{2,}:.*@([\d.]+$|[\w.-]+[:/]|\[)", re.S)
_DEVICE_OPTIONS = {"size": r"\d+x\d+", "rate": r"\d+(\.\d+)?", "format": r"\w+"}
_SECRET_KEY = r"pass|pwd|token|secret|key|auth|sig|user|usr|login|account|credential|session"
_QUERY_SECRET = re.compile(rf"((?:{_SECRET_KEY})\w*=)[^&]*", re.IGNORECASE)
_PATH_SECRET = re.compile(rf"((?:{_SECRET_KEY})[a-z]*=)(?:(?![;_]\w+=)[^&])*", re.IGNORECASE)
"""Some recorders put parameters in the path, joined by _ or ; or &."""


def is_camera(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+://|/dev/(video|v4l/)", expand(text), re.IGNORECASE))


def lacks_scheme(text: str) -> bool:
    """Whether it is `user:password@host/path`, with nothing or a mistyped scheme in front."""
    return "://" not in text and bool(_BARE_LOGIN.match(text))


@dataclass(frozen=True)
class Address:
    scheme: str
    url: str = field(repr=False)
    shown: str
    """Without the login, the values of `${ENV}` references past the host, or secret-looking parameters."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Logins may hold any character, typed plainly, percent-encoded or as `${ENV}` references."""
        if "://" not in text:
            text = expand(text)
        match = _URL.fullmatch(text.strip() if "://" in text else f"device://{text}")
        scheme = expand(match["scheme"]).lower() if match else ""
        if not match or scheme not in _SCHEMES:
            raise UsageError(
                f"A source has an unsupported URL. Start it with one of {'://, '.join(_SCHEMES)}://."
            )
        if scheme == "device":
            device = re.sub("(?i)^device://", "", expand(text.strip()))
            device_options(device)
            return cls(scheme, device, f"device://{device}")
        host = expand(match["host"])
        if not _is_host(host):
            raise UsageError(
                f"A source's URL has no valid host and port. Write {scheme}://user:password@host:port/path."
            )
        login = ":".join(map(_escaped, _split_login(match["login"]))) + "@" if match["login"] else ""
        path, mark, query = match["rest"].partition("?")
        url = f"{scheme}://{login}{host}{_filled(path, safe='/')}{mark}{_filled(query, safe='')}"
        path, query = _PATH_SECRET.sub(r"\1***", path), _QUERY_SECRET.sub(r"\1***", query)
        return cls(scheme, url, f"{scheme}://{host}{path}{mark}{query}")

    @property
    def host(self) -> str:
        return urlsplit(self.shown).hostname or ""

    @property
    def is_web(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def is_encrypted(self) -> bool:
        return self.scheme in ("rtsps", "https", "rtmps")

    @property
    def default_name(self) -> str:
        path, _, query = self.shown.partition("://")[2].partition("?")
        # Recorders tell their channels apart by parameters.
        numbers = [value for _, value in parse_qsl(query) if value.isdigit() and len(value) < 4]
        return re.sub(r"[^\w.]+", "-", "-".join([path, *numbers])).strip("-") or "camera"


def device_options(device: str) -> dict[str, str]:
    """The `?size=1280x720&rate=15&format=mjpeg` after a device's name."""
    options = dict(parse_qsl(device.partition("?")[2], keep_blank_values=True))
    if not all(re.fullmatch(_DEVICE_OPTIONS.get(key, "(?!)"), value) for key, value in options.items()):
        raise UsageError("A device has a wrong option. Write them as ?size=1280x720&rate=15&format=mjpeg.")
    return options


def _is_host(text: str) -> bool:
    try:
        return bool(re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?", text)) and urlsplit(f"//{text}").port != 0
    except ValueError:  # The port is too high, or the brackets hold no IPv6 address.
        return False


def _split_login(login: str) -> list[str]:
    if ":" not in login and REFERENCE.fullmatch(login):  # One variable holds both.
        return [part.replace("%", "%25") for part in expand(login).split(":", 1)]
    return login.split(":", 1)


def _escaped(part: str) -> str:
    pieces = re.split(r"(\$\{\w+\})", part)
    return "".join(
        quote(expand(piece) if index % 2 else unquote(piece), safe="") for index, piece in enumerate(pieces)
    )


def _filled(text: str, safe: str) -> str:
    return REFERENCE.sub(lambda reference: quote(expand(reference[0]), safe=safe), text)
