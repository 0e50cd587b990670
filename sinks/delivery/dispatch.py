"""All of a folder's couriers, and the wait for them when a run stops."""

import logging
import shlex
import time
from collections.abc import Mapping

from sinks.delivery.courier import Courier
from sinks.delivery.destination import Destination
from sinks.store import Store
from sinks.store.outbox import Outbox

log = logging.getLogger(__name__)

PATIENCE_S = 9.0
"""Without progress. It leaves a second of the promised ten for closing the outputs."""
_REPORT_EVERY_S = 5.0


class Dispatch:
    def __init__(
        self, store: Store, destinations: Mapping[str, Destination], retry_refused: bool = False
    ) -> None:
        """Each destination must be registered in the store's outbox under its name."""
        self.ok = True
        """Whether nothing was left waiting or set aside."""
        self._store = store
        self._abandoned = False
        self.couriers = [
            Courier(store.path.parent, name, destination, retry_refused)
            for name, destination in destinations.items()
        ]
        for courier in self.couriers:
            courier.start()

    def notify(self) -> None:
        for courier in self.couriers:
            courier.notify()

    def abandon(self) -> None:
        """Do not wait for what is undelivered. Safe from a signal handler."""
        self._abandoned = True

    def close(self) -> None:
        """Wait for as long as delivery makes progress, then say what is left."""
        try:
            for courier in self.couriers:
                courier.finish()
            for courier in self.couriers:
                self._wait_for(courier)
        finally:
            for courier in self.couriers:
                courier.close()
                self._report(courier)

    def summary(self) -> dict[str, dict[str, object]]:
        outboxes = [(courier, Outbox(self._store, courier.name)) for courier in self.couriers]
        return {
            courier.name: {
                "delivered": courier.delivered,
                "waiting": outbox.depth(),
                "set_aside": outbox.refused_count(),
                "error": courier.problem,
            }
            for courier, outbox in outboxes
        }

    def _wait_for(self, courier: Courier) -> None:
        report_at = time.monotonic() + 1
        while not (courier.wait(0.05) or self._abandoned):
            now = time.monotonic()
            if now - courier.progress_at > PATIENCE_S:
                return
            if now > report_at:
                report_at = now + _REPORT_EVERY_S
                waiting = counted(Outbox(self._store, courier.name).depth())
                log.info("Sending %s to %s.", waiting, courier.title)

    def _report(self, courier: Courier) -> None:
        folder = shlex.quote(str(self._store.path.parent))
        if waiting := Outbox(self._store, courier.name).depth():
            cause = "" if self._abandoned else f" ({courier.problem or 'it did not answer'})"
            verb, pronoun = ("waits", "it") if waiting == 1 else ("wait", "them")
            log.error(
                "%s %s for %s%s. `scenewatch deliver %s` sends %s.",
                counted(waiting), verb, courier.title, cause, folder, pronoun,
            )  # fmt: skip
        if courier.set_aside:
            log.error(
                "Set aside %s that %s refused. `scenewatch events %s --set-aside` lists them, "
                "and `scenewatch deliver %s --set-aside` tries again.",
                counted(courier.set_aside), courier.title, folder, folder,
            )  # fmt: skip
        self.ok = self.ok and not (waiting or courier.set_aside)


def counted(events: int) -> str:
    return f"{events:,} event{'s' * (events != 1)}"
