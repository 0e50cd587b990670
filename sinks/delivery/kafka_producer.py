"""kafka-python's producer, made safe to lose its broker for hours.

This leans on the library's network classes, which is why pyproject.toml allows only one minor version.
"""

import socket
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from kafka import KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.selector import NetworkSelector

CONNECT_MS = 6000


class Producer(KafkaProducer):
    """For one bootstrap server. If that cannot be used, it raises the reason, and not a timeout."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(kafka_client=_Client, **settings)

    def flush(self, timeout: float | None = None) -> None:
        """Never raises, as `close` would then leave its thread running. The futures say what happened."""
        with suppress(errors.KafkaError):
            super().flush(timeout)


class _Client(KafkaNetClient):
    def __init__(self, **settings: Any) -> None:
        super().__init__(_Selector(**settings), **settings)
        try:
            self._net.run(self._bootstrap)
        except BaseException:
            self.close()
            raise

    async def _bootstrap(self) -> None:
        # `wait_for`, because the library's own time limit does not cover a TLS handshake.
        [server] = self.cluster.bootstrap_brokers()
        connection = self._manager.get_connection(server.node_id, CONNECT_MS, refresh_metadata_on_err=False)
        await self._manager.wait_for(connection.init_future, CONNECT_MS)
        await self._manager.wait_for(self._manager.bootstrap_async(CONNECT_MS), CONNECT_MS)

    def connection_delay(self, node_id: int) -> float:
        """The producer polls for this many milliseconds while a broker is away: near 0, it burns a core."""
        return max(50.0, super().connection_delay(node_id))


class _Selector(NetworkSelector):
    """Closes the sockets of failed connections, which would otherwise wait for the garbage collector."""

    def __init__(self, **settings: Any) -> None:
        self._sockets: WeakSet[socket.socket] = WeakSet()
        super().__init__(**settings)

    def register_event(self, fileobj: socket.socket, *arguments: Any) -> None:
        if fileobj not in self._sockets:
            for earlier in list(self._sockets):
                self._close_if_failed(earlier)
            self._sockets.add(fileobj)
        super().register_event(fileobj, *arguments)

    def close(self) -> None:
        super().close()
        for leftover in list(self._sockets):
            leftover.close()

    def _close_if_failed(self, connection: socket.socket) -> None:
        try:
            connection.getpeername()
        except OSError:  # Failed, or still connecting, in which case it is being watched.
            if all(key.fileobj is not connection for key in self._selector.get_map().values()):
                connection.close()
