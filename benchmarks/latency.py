"""From a frame leaving the camera to its event being read from the topic: `python -m benchmarks.latency`."""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.camera_rig import camera_clip, require_rig, running
from benchmarks.data import counted_clips, machine
from tests.servers.broker import Broker
from tests.servers.camera import CameraServer

Sent = list[tuple[float, bool]]
"""When each of a camera's frames was sent, and whether it is a keyframe."""


def observe(folder: Path, cameras: int, seconds: float) -> tuple[dict[str, Sent], list[tuple[float, Any]]]:
    sent: dict[str, Sent] = {f"road{number}": [] for number in range(cameras)}
    received, sources = [], []
    roads = [(camera_clip(name), truth["line"]) for name, truth in counted_clips().items()]
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder / "broker"))
        topic = broker.create_topic()
        consumer = stack.enter_context(closing(broker.consumer(topic)))
        server = stack.enter_context(CameraServer(folder))
        for (name, log), (clip, line) in zip(sent.items(), islice(cycle(roads), cameras), strict=True):
            note = lambda packet, log=log: log.append((time.time(), packet.is_keyframe))  # noqa: E731
            stack.enter_context(server.publish(name, clip, on_send=note))
            sources.append({"name": name, "input": server.url(name), "lines": {"road": line}})
        kafka = {"servers": broker.address, "topic": topic}
        process = stack.enter_context(running(folder / "out", sources=sources, kafka=kafka, duration=seconds))
        while process.poll() is None:
            for records in consumer.poll(100).values():
                received += [(time.time(), json.loads(record.value)) for record in records]
    return sent, received


def delays_ms(sent: Sent, received: list[tuple[float, Any]]) -> list[float]:
    """By the sender's clock. The first event only says at which keyframe the camera was joined."""
    if sum(event["type"] == "camera" for _, event in received) != 1:
        raise SystemExit("A camera did not stay connected, so its frames cannot be matched. Run this again.")
    joined_at = datetime.fromisoformat(received[0][1]["time"]).timestamp()
    keyframes = [index for index, (_, is_keyframe) in enumerate(sent) if is_keyframe]
    first = min(keyframes, key=lambda index: abs(sent[index][0] - joined_at))
    return [1000 * (at - sent[first + event["frame"]][0]) for at, event in received]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    require_rig()
    with tempfile.TemporaryDirectory() as folder:
        sent, received = observe(Path(folder), arguments.cameras, arguments.seconds)
    delays = [
        delay
        for name, log in sent.items()
        for delay in delays_ms(log, [pair for pair in received if pair[1]["source"] == name])
    ]
    median, p95, p99, most = np.percentile(delays, [50, 95, 99, 100])
    print(
        f"{machine()}, {arguments.cameras} cameras, {len(delays)} events: "
        f"median {median:.0f} ms, p95 {p95:.0f} ms, p99 {p99:.0f} ms, most {most:.0f} ms"
    )


if __name__ == "__main__":
    main()
