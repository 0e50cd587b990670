"""Events to an HTTP endpoint, as JSON in POST requests."""

import hmac
import http.client
import ssl
import urllib.error
import urllib.request
from base64 import b64encode
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote_to_bytes, urlsplit

from sinks.delivery.destination import RefusedError, UnavailableError, quoted
from sinks.store import StoredEvent

_ANSWER_S = 30.0
_LONGEST_PAUSE_S = 300.0
_REFUSALS = (400, 409, 413, 422)
"""These blame the event. Any other status, 401 and 404 included, may be mended, and so is retried."""


class Webhook:
    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        signing_key: str | None = None,
        batch: int = 1,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        self.title = f"the webhook at {parts.scheme}://{host}"  # Many services keep their token in the path.
        self.most_events = batch
        target = quote(parts._replace(scheme="", netloc="", fragment="").geturl(), safe="%/?=&:@!$'()*+,;[]")
        self._url = f"{parts.scheme}://{host}{target}"
        self._signing_key = signing_key
        self._secrets = [login, target if len(target) > 1 else None, *headers.values()]
        self._headers = {"Content-Type": "application/json", "User-Agent": "scenewatch", **headers}
        if login:
            self._headers["Authorization"] = f"Basic {b64encode(unquote_to_bytes(login)).decode()}"
        # urllib, because the other HTTP libraries log each URL.
        self._opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=tls), _NoRedirects)

    def send(self, events: Sequence[StoredEvent]) -> None:
        text = events[0].body if self.most_events == 1 else f"[{','.join(event.body for event in events)}]"
        request = urllib.request.Request(self._url, body := text.encode(), self._headers)
        if self._signing_key:
            digest = hmac.new(self._signing_key.encode(), body, "sha256").hexdigest()
            request.add_header("X-Scenewatch-Signature", f"sha256={digest}")
        try:
            self._opener.open(request, timeout=_ANSWER_S).close()
        except urllib.error.HTTPError as answer:
            with answer:
                raise _explained(answer) from None
        except (OSError, http.client.HTTPException) as error:
            cause = quoted(getattr(error, "reason", error), self._secrets)
            raise UnavailableError(f"{cause}. Check that it is up, and webhook.url and tls") from None

    def close(self) -> None:
        """No connection is kept."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would drop the body, count that as delivered, and show the headers to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


def _explained(answer: urllib.error.HTTPError) -> Exception:
    # Nothing that the server wrote is repeated: it may echo the URL or a header.
    status = f"it answered {answer.code} {http.client.responses.get(answer.code, '')}".strip()
    if answer.code in _REFUSALS:
        return RefusedError(status)
    pause = answer.headers.get("Retry-After", "")
    remedy = "Check its logs" if answer.code >= 500 or answer.code == 429 else "Check webhook.url and headers"
    return UnavailableError(
        f"{status}. {remedy}", min(float(pause), _LONGEST_PAUSE_S) if pause.isdecimal() else 0
    )
