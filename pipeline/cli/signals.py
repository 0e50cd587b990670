"""SIGINT and SIGTERM as requests to finish."""

import atexit
import signal
import time
from collections.abc import Callable

_ECHO_S = 1.0
"""Supervisors such as `timeout` signal both the process and its group, which is one request."""


def on_stop_signals(stop: Callable[[], None], insist: Callable[[], None]) -> None:
    """Call `stop` for the first signal, and `insist` for any later one."""
    first_at: float | None = None

    def handle(*_: object) -> None:
        nonlocal first_at
        if first_at is None:
            first_at = time.monotonic()
            stop()
        elif time.monotonic() - first_at > _ECHO_S:
            insist()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
        # Python drops its handlers while it exits, when one more signal would replace the exit status.
        atexit.register(signal.signal, number, signal.SIG_IGN)
