"""The visibility score against measured visibility and synthetic fog, and what measuring costs."""

import csv
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import av
import numpy as np

from benchmarks.data import DATA, WORK, machine, require_data
from benchmarks.staging import FOGS, Timed, noisy, pictures, road_clips, staged, watched
from pipeline.measure.observer import Observer
from pipeline.measure.sight.monitor import Monitor
from pipeline.measure.sight.reading import read
from pipeline.measure.sight.visibility import ClearView, judge
from pipeline.measure.thumbnail import thumbnail
from pipeline.sources.files import VideoFile
from pipeline.sources.picture import Picture, View

_CONTRAST_LEFT = (1, 0.8, 0.6, 0.4, 0.25, 0.09, 0.04)
_FOG_FROM_S = 4


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    return (values[:, None] > values).sum(axis=1) + (values[:, None] == values).sum(axis=1) / 2


def report_stills() -> None:
    folder = DATA / "fog_visibility"
    with (folder / "visibility.csv").open() as file:
        metres = {Path(row["file"]).stem: float(row["visibility_m"]) for row in csv.DictReader(file)}
    found = {event.source: event.data for event in watched(*sorted(folder.glob("*.jpg")))}
    for title, days in (("all", (0, 1)), ("odd days", (1,)), ("even days", (0,))):
        names = [name for name in metres if int(name[8:10]) % 2 in days]
        pairs = np.array([(metres[name], found[name]["score"]) for name in names])
        print(f"Spearman, {title} ({len(names)}): {np.corrcoef(list(map(_ranks, pairs.T)))[0, 1]:.3f}")
    for low, high in pairwise((0, 500, 2000, 8000, 10**6)):
        print(
            f"  from {low} m:", Counter(found[name]["band"] for name in metres if low <= metres[name] < high)
        )
    for name in ("fog_dawn", "coco_val128"):
        print(name, Counter(event.data["band"] for event in watched(DATA / "datasets" / name / "images")))


def _score(image: np.ndarray) -> float:
    frame = av.VideoFrame.from_ndarray(image, format="bgr24")
    return judge(read(thumbnail(Picture(frame, View.of(frame)))), ClearView())[1]


def _fog_arriving(footage: list[Timed], kind: str) -> Iterator[Timed]:
    return noisy(
        ((at, FOGS[kind](image, 0.09) if at >= _FOG_FROM_S else image) for at, image in footage), 1.5
    )


def report_synthetic_fog() -> None:
    falling, delays, alarms, clips = 0, [], 0, road_clips()
    for clip in clips:
        footage = [timed for timed in islice(pictures(clip, 6, 640), 60) if timed[0] < 9]
        for kind, fog in FOGS.items():
            scores = [
                np.mean([_score(fog(image, left)) for _, image in footage[::16]]) for left in _CONTRAST_LEFT
            ]
            falling += all(thick < thin for thin, thick in pairwise(scores))
            path = staged(WORK / f"{clip.stem}-{kind}-arrives.mp4", partial(_fog_arriving, footage, kind))
            events = watched(path)
            thick = [event.media_s or 0 for event in events if event.data.get("band") in ("poor", "severe")]
            delays += [at - _FOG_FROM_S for at in thick[:1]]
            faults = [event.data["state"] for event in events if event.type == "camera"]
            alarms += bool(faults)
            print(f"  {clip.stem:28} {kind:8}", np.round(scores, 2), thick[:1], *faults, flush=True)
    cases = len(clips) * len(FOGS)
    print(f"Scores fall at every step in {falling} of {cases}. Thick fog is taken for a fault in {alarms}.")
    print(f"Poor or severe in {len(delays)}, dated {min(delays):.1f} to {max(delays):.1f} s late.")


def report_cost(clip: Path) -> None:
    """Between decoded frames, so that caches are as cold as in a run."""
    monitor, observer, spent_s = Monitor(), None, 0.0
    for frame in VideoFile(clip, every_picture=False).frames():
        if frame.picture:
            observer = observer or Observer((frame.picture.view.width, frame.picture.view.height), (), False)
            if look := observer.look(frame):
                observer.detected_on(look)
                started = time.thread_time()
                monitor.look(look, frame.picture)
                monitor.timeline.at(look.time_s)
                spent_s += time.thread_time() - started
    print(f"{clip.stem}: {spent_s * 1000 / frame.end_s:.2f} ms of CPU per second of footage ({machine()})")


def main() -> None:
    require_data()
    report_stills()
    report_synthetic_fog()
    road = DATA / "video/road_dual_carriageway_720p.mp4"
    image = next(pictures(road))[1]
    report_cost(road)
    report_cost(staged(WORK / "still-road.mp4", lambda: noisy(((step / 8, image) for step in range(240)), 2)))


if __name__ == "__main__":
    main()
