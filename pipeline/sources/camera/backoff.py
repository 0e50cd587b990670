"""How long to wait before trying a camera again."""

import random

_WAITS_S = (0.5, 1, 2, 4, 8)
_LOGIN_WAITS_S = (60, 600, 1800)
"""Cameras commonly lock an account after about five wrong passwords in half an hour."""
_STEADY_S = 10.0


class Backoff:
    def __init__(self) -> None:
        self._failures = 0
        self._refusals = 0

    def wait_s(self, streamed_s: float, login_refused: bool) -> float:
        """The wait after an attempt that gave `streamed_s` of video. A camera that flaps is not let off."""
        if streamed_s:
            self._refusals = 0
        if streamed_s >= _STEADY_S:
            self._failures = 0
        if login_refused:
            self._refusals += 1
            return _LOGIN_WAITS_S[min(self._refusals, len(_LOGIN_WAITS_S)) - 1]
        self._failures += 1
        # Cameras behind one recorder fail together, and should not all return to it together.
        return _WAITS_S[min(self._failures, len(_WAITS_S)) - 1] * random.uniform(0.75, 1)
