"""Seeded random faults against a running `scenewatch run`: `python -m benchmarks.faults`."""

import argparse
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import yaml

from benchmarks.data import DATA, VEHICLES, WEIGHTS, WORK, machine, require_data
from benchmarks.process import SCENEWATCH
from tests.audit import folder_faults, stored, topic_faults
from tests.servers import wait_until
from tests.servers.broker import Broker
from tests.servers.camera import CameraServer
from tests.servers.gateway import Gateway

CLIPS = {"north": "road_freeway_720p.mp4", "south": "road_dual_carriageway_720p.mp4"}
OVERLAP = 0.4
"""The chance that the next fault strikes before this one is mended."""


class Subject:
    """The same command with the same --out, however often it is killed."""

    def __init__(self, config: Path) -> None:
        self._config = config

    def start(self) -> None:
        with self._config.with_name("scenewatch.log").open("a") as log:
            self.process = subprocess.Popen([SCENEWATCH, "run", "-c", self._config], stdout=log, stderr=log)

    def kill(self) -> None:
        status = self.process.poll()
        self.process.kill()
        self.process.wait()
        if status is not None:
            sys.exit(f"Scenewatch ended by itself, with status {status}. See {self._config.parent}.")


Fault = tuple[str, Callable[[], object], Callable[[], object], float]
"""What it strikes, how it starts, how it is mended, and the longest that it lasts."""


def strike(faults: dict[str, Fault], count: int, seed: int, out: Path) -> tuple[Counter[str], set[str]]:
    """Returns how often each fault struck, and every event that was seen committed on the way."""
    dice = random.Random(seed)
    struck: Counter[str] = Counter()
    witnessed: set[str] = set()
    mends: dict[str, Callable[[], object]] = {}
    for number in range(1, count + 1):
        name = dice.choice([name for name, (victim, *_) in faults.items() if victim not in mends])
        victim, begin, mends[victim], longest_s = faults[name]
        witnessed.update(stored(out))
        begin()
        struck[name] += 1
        time.sleep(dice.uniform(0, longest_s))
        print(f"{number:3} {name:18} {len(witnessed):6} events committed", flush=True)
        if dice.random() > OVERLAP or len(mends) == 3 or number == count:
            while mends:
                mends.popitem()[1]()
            _wait_for_a_crossing(out)
            time.sleep(dice.uniform(0, 2))
    return struck, witnessed


def _wait_for_a_crossing(out: Path) -> None:
    """Which proves that a camera is being analysed again."""
    before = len(stored(out))
    wait_until(lambda: any('"type": "crossing"' in body for body in stored(out)[before:]), "a crossing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--direct", action="store_true", help="let the broker lose what it acknowledged")
    arguments = parser.parse_args()
    require_data()
    folder = WORK / "faults"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    out = folder / "out"

    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder / "broker", own=True))
        topic = broker.create_topic()
        gateway = stack.enter_context(Gateway(broker))
        cameras = {name: stack.enter_context(CameraServer(folder)) for name in CLIPS}
        for name, camera in cameras.items():
            stack.enter_context(camera.publish(name, DATA / "video" / CLIPS[name]))
        config = {
            "sources": [{"name": name, "input": camera.url(name)} for name, camera in cameras.items()],
            "model": str(WEIGHTS),
            "classes": VEHICLES,
            "lines": {"road": [0, 0.65, 1, 0.65]},
            "zones": {"near": [0, 0.6, 1, 0.6, 1, 1, 0, 1]},
            "kafka": {"servers": broker.address if arguments.direct else gateway.address, "topic": topic},
            "rotate_mb": 0.02,
            "out": str(out),
        }
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        subject = Subject(folder / "config.yaml")
        subject.start()
        stack.callback(lambda: subject.process.kill())
        wait_until((out / "events.jsonl").exists, "the run to start")
        _wait_for_a_crossing(out)

        def stop_broker() -> None:
            gateway.open = False  # noida-db goes on acknowledging records after its last save.
            broker.stop()
            gateway.open = True

        faults: dict[str, Fault] = {
            "kill -9 Scenewatch": ("scenewatch", subject.kill, subject.start, 0.5),
            "stop the broker": ("broker", stop_broker, broker.start, 8),
            "kill a camera": ("north", cameras["north"].kill, cameras["north"].start, 5),
            "freeze a camera": ("south", cameras["south"].freeze, cameras["south"].thaw, 14),
        }
        struck, witnessed = strike(faults, arguments.faults, arguments.seed, out)
        subject.process.terminate()
        status = subject.process.wait()
        records = list(broker.records(topic))

    events = stored(out)
    problems = folder_faults(out) + topic_faults(out, records)
    problems += ["a committed event left the store"] * bool(witnessed - set(events))
    problems += [f"the last stop gave status {status}"] * bool(status)
    print(
        f"\n{machine()}. Seed {arguments.seed}: {', '.join(f'{n} x {name}' for name, n in struck.items())}."
    )
    print(f"{len(events):,} events stored, and {len(records):,} records on the topic.")
    print(f"Problems: {'; '.join(problems) or 'none'}.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
