"""Why a camera gives no pictures, in words that never quote its URL."""

import errno

import av

from pipeline.errors import SourceError


class CameraError(SourceError):
    """This attempt failed. A later one may not."""


class LoginError(CameraError):
    """The camera refused the login, and may lock the account if asked again soon."""


SILENT = "the camera sends no video. Check its power, its network and its limit on viewers."
ENDED = "the camera closed the stream. It may be restarting."

_UNREACHABLE = "there is no route to the camera. Check its address, its power and the network."
_NO_DEVICE = "there is no such device. Plug it in, or pick another /dev/video number."
_BY_ERRNO = {
    errno.ECONNREFUSED: "the connection was refused. Check the port, and that the camera's stream is on.",
    errno.EHOSTUNREACH: _UNREACHABLE,
    errno.ENETUNREACH: _UNREACHABLE,
    errno.ETIMEDOUT: SILENT,
    errno.ECONNRESET: ENDED,
    errno.EPIPE: ENDED,
    errno.ENOENT: _NO_DEVICE,
    errno.ENODEV: _NO_DEVICE,
    errno.EACCES: "permission was denied. For a device, add this user to the 'video' group.",
    errno.EBUSY: "another program is using the device. Close that program.",
    errno.ENOTTY: "this is not a video capture device. Pick another /dev/video number.",
}
_BY_TYPE = {
    av.error.HTTPNotFoundError: "there is no stream at this path (404). Check the path, and that the stream is on.",
    av.error.HTTPBadRequestError: "the camera did not accept the request (400). Check the path.",
    av.error.HTTPServerError: "the camera reports a fault of its own (5xx). It may have too many viewers.",
    av.error.InvalidDataError: "the answer is not a video stream. Check the scheme, the port and the path.",
    av.error.ExitError: SILENT,
    av.error.EOFError: ENDED,
}


def explain(error: Exception) -> CameraError:
    """FFmpeg's errors hold the URL, password included, so only their codes are used."""
    if isinstance(error, CameraError):
        return error
    if isinstance(error, av.error.HTTPUnauthorizedError):
        return LoginError("wrong user name or password (401). Correct them and start again.")
    if isinstance(error, av.error.HTTPForbiddenError):
        return LoginError(
            "the login was refused (403). Check the password, and that the account is not locked."
        )
    code = getattr(error, "errno", None) or 0
    cause = getattr(error, "strerror", None) or type(error).__name__
    unknown = f"the stream failed ({cause}). Check that its URL opens in a player."
    return CameraError(_BY_TYPE.get(type(error)) or _BY_ERRNO.get(code) or unknown)
