"""Why a camera gives no pictures, in words that never quote its URL."""

import errno
import socket
import ssl
from urllib.error import HTTPError, URLError

import av

from pipeline.errors import SourceError


class CameraError(SourceError):
    """This attempt failed. A later one may not."""


class LoginError(CameraError):
    """The camera refused the login, and may lock the account if asked again soon."""


SILENT = "the camera sends no video. Check its power, its network and its limit on viewers."
ENDED = "the camera closed the stream. It may be restarting."
BROKEN = "the connection broke. Check the network."
UNTRUSTED = (
    "TLS failed: the certificate is not trusted, or the port has no TLS. Give the camera's certificate "
    "as camera_tls.ca_file, or list its host under camera_tls.unverified_hosts."
)

_UNREACHABLE = "there is no route to the camera. Check its address, its power and the network."
_NO_DEVICE = "there is no such device. Plug it in, or pick another /dev/video number."
_BY_ERRNO = {
    errno.ECONNREFUSED: "the connection was refused. Check the port, and that the camera's stream is on.",
    errno.EHOSTUNREACH: _UNREACHABLE,
    errno.ENETUNREACH: _UNREACHABLE,
    errno.ETIMEDOUT: SILENT,
    errno.ECONNRESET: ENDED,
    errno.EPIPE: ENDED,
    errno.EIO: BROKEN,
    errno.ENOENT: _NO_DEVICE,
    errno.ENODEV: _NO_DEVICE,
    errno.EACCES: "permission was denied. For a device, add this user to the 'video' group.",
    errno.EBUSY: "another program is using the device. Close that program.",
    errno.ENOTTY: "this is not a video capture device. Pick another /dev/video number.",
}
_BY_STATUS = {
    400: "the camera did not accept the request (400). Check the path.",
    404: "there is no stream at this path (404). Check the path, and that the stream is on.",
    500: "the camera reports a fault of its own (5xx). It may have too many viewers.",
}
_REFUSALS = {
    401: "wrong user name or password (401). Correct them and start again.",
    403: "the login was refused (403). Check the password, and that the account is not locked.",
}
_STATUSES: dict[type[BaseException], int] = {
    av.error.HTTPBadRequestError: 400,
    av.error.HTTPUnauthorizedError: 401,
    av.error.HTTPForbiddenError: 403,
    av.error.HTTPNotFoundError: 404,
    av.error.HTTPServerError: 500,
}
_BY_TYPE: dict[type[BaseException], str] = {
    av.error.InvalidDataError: "the answer is not a video stream. Check the scheme, the port and the path.",
    av.error.ExitError: SILENT,
    av.error.EOFError: ENDED,
    TimeoutError: SILENT,
    socket.gaierror: "the host name is not known. Check its spelling, or use the IP address.",
    ssl.SSLError: UNTRUSTED,
}


def explain(error: BaseException) -> CameraError:
    """Libraries' errors hold the URL, password included, so only their kinds and codes are used."""
    if isinstance(error, CameraError):
        return type(error)(str(error))
    status = min(error.code, 500) if isinstance(error, HTTPError) else _STATUSES.get(type(error), 0)
    if status in _REFUSALS:
        return LoginError(_REFUSALS[status])
    if isinstance(error, URLError) and isinstance(error.reason, BaseException):
        error = error.reason
    by_type = next((text for kind, text in _BY_TYPE.items() if isinstance(error, kind)), None)
    known = _BY_STATUS.get(status) or by_type or _BY_ERRNO.get(getattr(error, "errno", None) or 0)
    cause = getattr(error, "strerror", None) or status or type(error).__name__
    return CameraError(known or f"the stream failed ({cause}). Check that its URL opens in a player.")
