"""What checkpoints cost, what `kill -9` loses, and memory over a ten-hour file."""

import argparse
import random
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import scenewatch
from benchmarks.data import DATA, WEIGHTS, WORK, looped, machine, require_data
from benchmarks.process import SCENEWATCH, measure
from pipeline.streams.file_stream import FileStream
from sinks.store import STORE_NAME, Store
from tests.audit import folder_faults
from tests.comparing import differences
from tests.footage import ColourDetector, traffic, write_clip

CONFIGS = Path(__file__).parents[1] / "configs"
ROAD = "road_dual_carriageway_720p.mp4"


def fresh(name: str) -> Path:
    shutil.rmtree(out := WORK / f"resuming-{name}", ignore_errors=True)
    return out


def cost(clip: Path, config: Path, video: bool) -> None:
    """The time in saving and committing. It is an upper bound, since detection goes on meanwhile."""
    spent_s: list[float] = []
    sizes: list[int] = []
    save, commit = FileStream._save, Store.commit

    def timed(action: Callable[..., None], *arguments: Any) -> None:
        started = time.perf_counter()
        action(*arguments)
        spent_s.append(time.perf_counter() - started)

    def timed_commit(store: Store, events: Any, records: Any, checkpoints: Any = None, *rest: Any) -> None:
        if not any((checkpoints or {}).values()):
            return commit(store, events, records, checkpoints, *rest)
        sizes.extend(map(len, checkpoints.values()))
        return timed(commit, store, events, records, checkpoints, *rest)

    run = scenewatch.run(clip, config=config, model=str(WEIGHTS), video=video, out=fresh("cost"))
    with (
        patch.object(FileStream, "_save", lambda *arguments: timed(save, *arguments)),
        patch.object(Store, "commit", timed_commit),
    ):
        started = time.perf_counter()
        run.wait()
        wall_s = time.perf_counter() - started
    print(
        f"{'with' if video else 'no':>4} video: {wall_s:.1f} s, {len(sizes)} checkpoints of up to "
        f"{max(sizes) / 1000:.0f} kB, {1000 * sum(spent_s) / len(sizes):.0f} ms each, "
        f"{sum(spent_s) / wall_s:.2%} of the run"
    )


def kills(clip: Path, config: Path, seed: int) -> None:
    """Each attempt lives for up to 40% of the time that an unbroken run takes, start-up included."""
    command = [SCENEWATCH, "run", str(clip), "-c", str(config), "--model", str(WEIGHTS), "--video", "--mot"]
    whole, broken, dice = fresh("whole"), fresh("broken"), random.Random(seed)
    whole_s, ages_s = measure([*command, "--out", str(whole)]).wall_s, []
    command += ["--out", str(broken)]
    while (age_s := _killed(command, broken, dice.uniform(0, 0.4) * whole_s)) is not None:
        ages_s.append(age_s)
    faults = folder_faults(broken) + differences(broken, whole)
    print(f"{len(ages_s)} kills, {sum(map(bool, ages_s))} of them after a new checkpoint.")
    print(f"The oldest was {max(ages_s, default=0):.1f} s old.")
    print("Events, counts, tracks, video timing, MOT text and media:", "; ".join(faults) or "identical")
    sys.exit(bool(faults))


def _killed(command: list[str], out: Path, after_s: float) -> float | None:
    """How old this attempt's last checkpoint was at the kill, or 0 without one. None if it ended first."""
    started, saved_at = time.monotonic(), None
    latest = _checkpoints(out)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while (now := time.monotonic()) - started < after_s:
            if process.poll() is not None:
                return None
            time.sleep(0.1)
            if (checkpoints := _checkpoints(out)) != latest:
                latest, saved_at = checkpoints, now
        process.kill()
    return now - saved_at if saved_at else 0.0


def _checkpoints(out: Path) -> list[Any]:
    if not ((out / STORE_NAME).exists() and (out / "events.jsonl").exists()):
        return []
    with Store(out) as store:
        return store.rows("SELECT substr(state, 1, 50) FROM checkpoints")


def memory(config: Path) -> None:
    """On generated traffic, 16 s in every 120, with the tests' detector, so that ten hours take minutes."""
    times = [*(step / 2 for step in range(32)), *range(16, 120)]
    loop = write_clip(
        WORK / "quiet.mp4",
        lambda time_s: traffic(min(time_s, 16) / 4),
        rate=1,
        times=times,
        options={"g": "30", "bf": "0"},
    )
    clip, out = looped(loop, 36_000), fresh("memory")
    options: dict[str, Any] = {"classes": ["car", "truck", "person"], "lines": {"road": [[0, 0.5], [1, 0.5]]}}
    hour = 1
    for result in scenewatch.run(clip, config=config, detector=ColourDetector(), out=out, **options):
        if result.end_s >= hour * 3600 - 0.01:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
                10**6 if sys.platform == "darwin" else 1000
            )
            with Store(out) as store:
                size = store.value("SELECT length(state) FROM checkpoints") or 0
                events = store.last_position()
            print(f"hour {hour:2}: {peak_mb:.0f} MB, {events} events, checkpoint {size / 1000:.0f} kB")
            hour += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cost", "kills", "memory"])
    parser.add_argument("--clip", default=ROAD)
    parser.add_argument("--config", default="road.yaml")
    parser.add_argument("--seconds", type=int, default=300, help="of footage")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    require_data()
    print(machine())
    config = CONFIGS / arguments.config
    if arguments.part == "memory":
        return memory(config)
    clip = looped(DATA / "video" / arguments.clip, arguments.seconds)
    if arguments.part == "kills":
        return kills(clip, config, arguments.seed)
    cost(clip, config, video=False)
    return cost(clip, config, video=True)


if __name__ == "__main__":
    main()
