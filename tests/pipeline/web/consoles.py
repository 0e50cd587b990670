"""Real consoles on loopback: of finished results, and beside a run on a thread of its own."""

import threading
from contextlib import closing, contextmanager

import httpx

from pipeline.config.loading import load_settings
from pipeline.engine.reload import Reloader
from pipeline.engine.run import Run
from pipeline.web.access import listen
from pipeline.web.console import Console, LiveConsole
from pipeline.web.server import serving
from tests.footage import ColourDetector
from tests.servers import wait_until

GATE = {"kind": "lines", "name": "gate", "points": [[0, 90], [320, 90]]}


@contextmanager
def client_of(console):
    with (
        closing(listen("0")) as listener,
        serving(listener, lambda: console),
        httpx.Client(base_url=listener.url, timeout=90, trust_env=False) as client,
    ):
        client.console = console
        yield client


def served(folder, config=None):
    return client_of(Console(folder, config))


@contextmanager
def running(config=None, **options):
    settings = load_settings(config, options)
    run = Run(settings, config, ColourDetector())
    reloader = Reloader(run, settings, config, options)
    reloader.take_up_drawings()
    thread = threading.Thread(target=run.wait, daemon=True)
    thread.start()
    try:
        with client_of(LiveConsole(run, reloader)) as client:
            client.reloader = reloader
            yield client
    finally:
        run.stop()
        thread.join()


def first_source(client):
    """Once it has a picture."""
    return wait_until(lambda: (found := client.get("/api/sources").json()["sources"][0])["width"] and found)


def redraw(client, source, change=lambda drawing: None, **fields):
    """Read a drawing, change it and save it."""
    url = f"/api/sources/{source}/drawing"
    drawing = client.get(url).json()["drawing"] | fields
    change(drawing)
    return client.put(url, json=drawing)


def events(client, **filters):
    return client.get("/api/events", params=filters).json()["events"]
