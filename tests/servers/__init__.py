"""Real servers on loopback, shared by the tests and the benchmarks."""

import os
import socket
import time

import pytest


def unavailable(reason):
    """Skip the test, unless this is a machine that must have every server."""
    if os.environ.get("SCENEWATCH_REQUIRE_SERVERS") == "1":
        pytest.fail(f"SCENEWATCH_REQUIRE_SERVERS is set, but this {reason}", pytrace=False)
    pytest.skip(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what="the condition", timeout_s=90):
    """The condition's first true value. Only its own sleeps count, so a suspended machine still passes."""
    for _ in range(round(timeout_s / 0.02)):
        if value := condition():
            return value
        time.sleep(0.02)
    raise TimeoutError(f"waited {timeout_s} s for {what}")
