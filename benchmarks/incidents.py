"""Incidents on real road clips: how many are raised where there is none, and how many staged ones are found.

Everything is staged in the pixels, encoded again, and run through the detector with configs/road.yaml.
"""

import argparse
import itertools
import math
import shutil
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import scenewatch
from benchmarks.cutouts import Cutout, passages
from benchmarks.data import DATA, VEHICLES, WEIGHTS, WORK, looped, require_data
from benchmarks.staging import Timed, pictures, staged
from pipeline.rules.boxes import covered_share, size_of
from scenewatch import Event

CONFIG = Path(__file__).parents[1] / "configs/road.yaml"
STAGES = ("road_dual_carriageway_720p", "road_freeway_720p", "night_wet_highway_720p", "road_suburban")
LEARNING_S = 60.0
_WIDTH = 640
_HELD_S = 22.0
_PAUSE_S = 12.0
_BRAKING_S = 2.0


@dataclass(frozen=True)
class Act:
    """Something pasted over ordinary traffic, and the incident that it should raise."""

    title: str
    expected: str | None
    length_s: float
    place: Callable[[float], list[tuple[Cutout, tuple[int, int, int, int]]]]
    begins_s: float = 0.0


class Stage:
    def __init__(self, name: str) -> None:
        original = DATA / f"video/{name}.mp4"
        self.name = name
        self.clip = staged(
            WORK / f"{name}-{_WIDTH}.mp4", lambda: pictures(original, most_width=_WIDTH), crf=16
        )

    @cached_property
    def frames(self) -> list[Timed]:
        return list(pictures(self.clip))

    def play(self, seconds: float, backwards: bool = False) -> Iterator[Timed]:
        step_s, frames = self.frames[1][0], self.frames[::-1] if backwards else self.frames
        for index, (_, image) in zip(range(round(seconds / step_s)), itertools.cycle(frames), strict=False):
            yield index * step_s, image.copy()


def events_of(clip: Path, **settings: object) -> list[Event]:
    shutil.rmtree(out := WORK / "incidents" / clip.stem, ignore_errors=True)
    run = scenewatch.run(clip, config=CONFIG, model=WEIGHTS, out=out, video=False, **settings)  # type: ignore[arg-type]
    return [event for result in run for event in result.events]


def starts_in(events: list[Event]) -> list[Event]:
    return [event for event in events if event.data.get("state") == "start"]


def report_ordinary() -> None:
    roads = [*DATA.glob("video/road_*"), *DATA.glob("video/night_*"), *DATA.glob("tracking/JamCam*.mp4")]
    others = [clip for clip in DATA.glob("tracking/*.mp4") if clip not in roads]
    for clip in [*sorted(roads + others), *(looped(clip, 90) for clip in sorted(roads))]:
        print(
            f"  {clip.stem:36} {dict(Counter(event.type for event in starts_in(events_of(clip)))) or 'none'}"
        )


def report_reversed(stage: Stage) -> None:
    """A minute or more of traffic, then the clip backwards. Each vehicle at the line should be found."""
    length_s = len(stage.frames) * stage.frames[1][0]
    turn_s = math.ceil(LEARNING_S / length_s) * length_s

    def footage() -> Iterator[Timed]:
        yield from stage.play(turn_s)
        yield from ((turn_s + time_s, image) for time_s, image in stage.play(length_s, backwards=True))

    events = events_of(staged(WORK / f"{stage.name}-reversed.mp4", footage))
    crossed = {
        event.track_id for event in events if event.type == "crossing" and event.data["crossed_s"] > turn_s
    }
    raised = [event for event in starts_in(events) if event.type == "wrong_way"]
    found = crossed & {event.track_id for event in raised}
    early = sum((event.media_s or 0) < turn_s for event in raised)
    print(
        f"  {stage.name:36} {len(found)} of the {len(crossed)} that crossed the line; "
        f"{len(raised)} raised in all, {early} before the reversal"
    )


def _at(cuts: list[Cutout], time_s: float) -> list[tuple[Cutout, tuple[int, int, int, int]]]:
    if not cuts[0].time_s <= time_s <= cuts[-1].time_s:
        return []
    cut = min(cuts, key=lambda cut: abs(cut.time_s - time_s))
    return [(cut, cut.box)]


def _halt_time_s(cuts: list[Cutout], share: float) -> float:
    """When the vehicle is this share of the way from its smallest to its largest."""
    sizes = [size_of(cut.box) for cut in cuts]
    wanted = min(sizes) + share * (max(sizes) - min(sizes))
    return min(zip(sizes, cuts, strict=True), key=lambda pair: abs(pair[0] - wanted))[1].time_s


def _stopping(cuts: list[Cutout], halt_s: float) -> Act:
    stands_s = halt_s - cuts[0].time_s + _BRAKING_S / 2

    def place(time_s: float) -> list[tuple[Cutout, tuple[int, int, int, int]]]:
        away_s = max(stands_s - time_s, time_s - stands_s - _HELD_S, 0)
        driven_s = away_s**2 / (2 * _BRAKING_S) if away_s < _BRAKING_S else away_s - _BRAKING_S / 2
        return _at(cuts, halt_s + math.copysign(driven_s, time_s - stands_s))

    return Act(
        "drives in and stops",
        "stopped",
        cuts[-1].time_s - cuts[0].time_s + _BRAKING_S + _HELD_S,
        place,
        stands_s,
    )


def _appearing(cuts: list[Cutout], halt_s: float) -> Act:
    return Act("appears standing", "stopped", _HELD_S, lambda _: _at(cuts, halt_s))


def _reversing(cuts: list[Cutout]) -> Act:
    length_s = cuts[-1].time_s - cuts[0].time_s
    return Act(
        "one against the traffic", "wrong_way", length_s, lambda time_s: _at(cuts, cuts[-1].time_s - time_s)
    )


def _walking(person: list[Cutout], car: Cutout, way: int) -> Act:
    """Across the lane in which `car` is, at its scale."""
    left, _, right, bottom = car.box
    height = round(min(0.8 * (right - left), 1.15 * (bottom - car.box[1])))

    def place(time_s: float) -> list[tuple[Cutout, tuple[int, int, int, int]]]:
        [(cut, box)] = _at(person, person[0].time_s + time_s)
        width = round(height * (box[2] - box[0]) / (box[3] - box[1]))
        x = round((left + right - width) / 2 + way * (time_s - 3) * 0.6 * height)
        return [(cut, (x, bottom - height, x + width, bottom))]

    return Act("walks across", "pedestrian", 6.0, place)


def acts_for(stage: Stage, people: list[list[Cutout]]) -> list[Act]:
    cars = passages(stage.clip, VEHICLES)[:6]
    halts_s = [_halt_time_s(cuts, share) for cuts, share in zip(cars, itertools.cycle((0.7, 0.45, 0.25)))]
    near = [_at(cuts, _halt_time_s(cuts, 0.7))[0][0] for cuts in cars]
    return [
        *map(_stopping, cars[:3], halts_s),
        *map(_appearing, cars[3:], halts_s[3:]),
        *map(_reversing, cars[:4]),
        *map(_walking, people, near, (1, -1, 1)),
    ]


def report_acts(stage: Stage, people: list[list[Cutout]], totals: Counter[tuple[str, bool]]) -> list[float]:
    """Returns how long each stopped vehicle took to be reported."""
    acts = acts_for(stage, people)
    pauses = (act.length_s + (_PAUSE_S if act.expected == "stopped" else 6) for act in acts)
    *cues_s, end_s = itertools.accumulate(pauses, initial=LEARNING_S)

    def footage() -> Iterator[Timed]:
        for time_s, image in stage.play(end_s):
            for act, cue_s in zip(acts, cues_s, strict=True):
                for cut, box in act.place(time_s - cue_s) if 0 <= time_s - cue_s <= act.length_s else ():
                    cut.paste(image, box)
            yield time_s, image

    starts, delays = starts_in(events_of(staged(WORK / f"{stage.name}-acts.mp4", footage))), []
    for act, cue_s in zip(acts, cues_s, strict=True):
        hit = next((event for event in starts if _shows(event, act, cue_s)), None)
        if hit:
            starts.remove(hit)
            if act.expected == "stopped":
                delays.append((hit.media_s or 0) - cue_s - act.begins_s)
        else:
            print(f"  {stage.name}: missed '{act.title}' at {cue_s:.0f} s")
        totals[act.title, bool(hit)] += 1
    for event in starts:
        print(f"  {stage.name}: extra {event.type} at {event.media_s} s, {event.box}")
    return delays


def _shows(event: Event, act: Act, cue_s: float) -> bool:
    time_s, box = (event.media_s or 0) - cue_s, event.box or ()
    if event.type != act.expected or not 0 <= time_s <= min(act.length_s + 0.5, act.begins_s + 20):
        return False
    return any(covered_share(box, own) > 0.3 for _, own in act.place(min(time_s, act.length_s - 0.01)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default="ordinary,reversed,acts")
    parser.add_argument("--clips", default=",".join(STAGES), help="those to stage incidents on")
    arguments = parser.parse_args()
    require_data()
    names = arguments.clips.split(",")
    if "ordinary" in arguments.parts:
        print("Incidents raised on clips as they are, and looped")
        report_ordinary()
    if "reversed" in arguments.parts:
        print("Wrong-way vehicles in reversed traffic")
        for name in names:
            report_reversed(Stage(name))
    if "acts" in arguments.parts:
        print("Single incidents pasted over ordinary traffic")
        walkers = passages(DATA / "tracking/TUD-Stadtmitte.mp4", ["person"])
        people = [cuts for cuts in walkers if cuts[-1].time_s - cuts[0].time_s > 6.1][:3]
        totals: Counter[tuple[str, bool]] = Counter()
        delays = [delay for name in names for delay in report_acts(Stage(name), people, totals)]
        for title in dict.fromkeys(title for title, _ in totals):
            print(f"  {title:36} {totals[title, True]} of {totals[title, True] + totals[title, False]}")
        if delays:
            print(f"  stopped after {statistics.median(delays):.1f} s (median), {max(delays):.1f} s at most")


if __name__ == "__main__":
    main()
