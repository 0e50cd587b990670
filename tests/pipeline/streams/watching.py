"""A run on a thread of its own, so that a test can change its cameras and wait for what follows."""

import threading

import scenewatch
from tests.footage import ColourDetector
from tests.servers import wait_until

GATE = {"gate": "0,90,320,90"}


class Watching:
    def __init__(self, *sources, out, detector=None, **settings):
        self.run = scenewatch.run(*sources, out=out, detector=detector or ColourDetector(), **settings)
        self.results = []
        self._failure = None
        self._thread = threading.Thread(target=self._collect, daemon=True)

    def events(self, kind=None, source=None):
        events = [event for result in list(self.results) for event in result.events]
        return [event for event in events if kind in (None, event.type) and source in (None, event.source)]

    def states(self, source=None):
        return [event.data["state"] for event in self._changes(source)]

    def _changes(self, source):
        """The generated scene is soft, and is called blurred once a test has lasted a few seconds."""
        return [event for event in self.events("camera", source) if event.data["state"] != "blurred"]

    def wait_for(self, kind, count=1, source=None):
        wait_until(lambda: self._failure or len(self.events(kind, source)) >= count, f"{count} {kind} events")
        assert not self._failure, self._failure
        return self.events(kind, source)[count - 1]

    def wait_for_state(self, state, source=None):
        wait_until(lambda: self.states(source)[-1:] == [state], f"the camera to be {state}")
        return self._changes(source)[-1]

    def wait_for_frames(self, count, source=None):
        """That many more."""
        seen = len(self.results)
        wait_until(
            lambda: sum(source in (None, result.source) for result in self.results[seen:]) >= count, "frames"
        )

    def record(self, number=0):
        return self.run.summary["sources"][number]

    def _collect(self):
        try:
            for result in self.run:
                self.results.append(result)
        except BaseException as error:
            self._failure = error

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.run.stop()
        self._thread.join()
        if self._failure:
            raise self._failure
