"""Folders of footage, runs over them, and rules that misbehave as a decoder might."""

import ctypes
import faulthandler
import itertools
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av

import scenewatch
from tests.footage import ColourDetector, write_clip

LINES = {"gate": [0, 0.5, 1, 0.5]}
SETTLE_S = 0.1
ODD_SIZE = (160, 90)
_arrivals = itertools.count()


def archive(folder, names, seconds=4):
    paths = [folder / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_clip(paths[0], seconds=seconds, rate=10)
    for path in paths[1:]:
        shutil.copy(paths[0], path)
    return folder


def start(source, out, **options):
    usual = {"detector": ColourDetector(), "lines": LINES, "out": out, "video": False}
    return scenewatch.run(source, **usual | options)


@contextmanager
def watching(folder, out, **options):
    run = start(folder, out, watch=True, settle_s=SETTLE_S, **options)
    with ThreadPoolExecutor() as pool:
        ended = pool.submit(run.wait)
        try:
            yield run
        finally:
            run.stop()
        ended.result()


def frames(run, name):
    record = run.records.get(name)
    return record.frames if record and record.complete else 0


def outcome(out):
    """Each source's summary and events, without what differs from run to run."""
    sources = json.loads((out / "summary.json").read_text())["sources"]
    events = [json.loads(line) | {"id": None} for line in (out / "events.jsonl").read_text().splitlines()]
    return {
        s["name"]: (s | {"input": None}, [e for e in events if e["source"] == s["name"]]) for s in sources
    }


def statuses(run):
    return {source["name"]: source["status"] for source in run.summary["sources"]}


class Segfault:
    """Reads address 0 two seconds into any picture of `ODD_SIZE`."""

    def update(self, scene):
        if scene.size == ODD_SIZE and scene.time_s > 2:
            _segfault()


class SegfaultOnOpening(ColourDetector):
    """In a worker process, makes FFmpeg's opening of any file with `crash` in it fatal."""

    def __setstate__(self, state):
        self.__dict__, opened = state, av.open

        def fatal(name, *arguments, **options):
            if Path(name.removeprefix("file:")).read_bytes() == b"crash":
                _segfault()
            return opened(name, *arguments, **options)

        av.open = fatal


def _segfault():
    faulthandler.disable()
    ctypes.string_at(0)


class Pause:
    """Leaves its process's id in `folder` at a moment of the footage, and waits for a file `go` there.

    The first `passes` files of each process go through.
    """

    def __init__(self, folder, at_s, passes=0):
        self._folder, self._at_s, self._passes = Path(folder), at_s, passes

    def update(self, scene):
        if scene.time_s == self._at_s and next(_arrivals) >= self._passes:
            (self._folder / f"{os.getpid()}.pid").touch()
            while not (self._folder / "go").exists():
                time.sleep(0.02)


def paused(folder):
    return [int(path.stem) for path in folder.glob("*.pid")]
