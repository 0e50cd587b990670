"""How fast a replay is, start-up included, how much its history takes, and whether a fresh run agrees.

`python -m benchmarks.replay [MINUTES]`
"""

import json
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

import yaml

from benchmarks.data import DATA, WEIGHTS, WORK, looped, machine, require_data
from benchmarks.process import OUT, SCENEWATCH, measure

ROAD = yaml.safe_load((Path(__file__).parents[1] / "configs/road.yaml").read_text(encoding="utf-8"))
CLASSES = {"classes": ROAD["classes"]}
GROUND = {(0, 1): (0, 0), (1, 1): (30, 0), (0.65, 0.4): (30, 80), (0.35, 0.4): (0, 80)}
LINE = CLASSES | {"lines": {"gate": [20, 500, 1270, 500]}}
RULES: dict[str, dict[str, Any]] = {
    "a line": LINE,
    "two lines and a zone": CLASSES
    | {
        "lines": {"near": [0, 0.8, 1, 0.8], "far": [0, 0.6, 1, 0.6]},
        "zones": {"left": [0, 0.5, 0.5, 0.5, 0.5, 1, 0, 1]},
    },
    "road.yaml": ROAD,
    "road.yaml with speeds": ROAD
    | {"calibration": [{"pixel": list(pixel), "metres": list(metres)} for pixel, metres in GROUND.items()]},
}
RULES["and a speed limit"] = RULES["road.yaml with speeds"] | {"incidents": {"speed_limit_kmh": 100}}
_COMPARED = "road.yaml with speeds"


def _config(settings: dict[str, Any]) -> str:
    (path := WORK / "replay.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    return str(path)


def _run(clip: Path, settings: dict[str, Any], name: str) -> Path:
    """One that is finished already is not done again."""
    out, config = WORK / f"{clip.stem}-{name}", _config(settings)
    measure(
        [SCENEWATCH, "run", str(clip), "-c", config, "--model", str(WEIGHTS), "--no-video", "--out", str(out)]
    )
    return out


def _events(out: Path) -> list[dict[str, Any]]:
    events = [
        json.loads(line) | {"id": None} for line in (out / "events.jsonl").read_text("utf-8").splitlines()
    ]
    for event in events:
        event["data"].pop("snapshot", None)
    return events


def main(minutes: int = 10) -> None:
    require_data()
    print(machine())
    clip = looped(DATA / "video/road_dual_carriageway_720p.mp4", 60 * minutes)
    first, fresh = _run(clip, LINE, "first"), _run(clip, RULES[_COMPARED], "fresh")
    [source] = json.loads((first / "summary.json").read_text())["sources"]
    for kind in ("parquet", "jpg"):
        size = sum(path.stat().st_size for path in first.glob(f"history/*/*.{kind}"))
        print(f"{kind}: {size / 1e6 * 3600 / source['duration_s']:.1f} MB an hour")
    for title, settings in RULES.items():
        runs = []
        for _ in range(3 if settings is LINE else 1):
            shutil.rmtree(OUT, ignore_errors=True)
            runs.append(
                measure([SCENEWATCH, "replay", str(first), "-c", _config(settings), "--out", str(OUT)])
            )
        wall_s = statistics.median(run.wall_s for run in runs)
        inner_s = json.loads((OUT / "summary.json").read_text())["wall_s"]
        print(
            f"{title}: {wall_s:.2f} s, {source['duration_s'] / wall_s:,.0f}x, {runs[0].peak_mb:.0f} MB; "
            f"{source['duration_s'] / inner_s:,.0f}x without start-up and the report"
        )
        if title == _COMPARED:
            same = _events(OUT) == _events(fresh)
            print(f"  Its {len(_events(OUT)):,} events {'are' if same else 'ARE NOT'} those of a fresh run.")
    _several(clip, source["duration_s"])


def _several(clip: Path, duration_s: float, count: int = 4) -> None:
    (folder := WORK / f"{clip.stem}-copies").mkdir(exist_ok=True)
    for number in range(count):
        if not (copy := folder / f"{number}.mp4").exists():
            copy.hardlink_to(clip)
    first = _run(folder, LINE, "first")
    for title, settings in RULES.items():
        shutil.rmtree(OUT, ignore_errors=True)
        run = measure([SCENEWATCH, "replay", str(first), "-c", _config(settings), "--out", str(OUT)])
        print(f"{count} sources, {title}: {run.wall_s:.2f} s, {count * duration_s / run.wall_s:,.0f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
