"""Machine states, ids and near-misses on the excavator clip and on footage staged from it.

Everything is staged in the pixels, encoded again, and run through the detector with
configs/construction-site.yaml.
"""

import argparse
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np

import scenewatch
from benchmarks.data import WORK, require_data
from benchmarks.site_stages import Stage, activity_stages, safety_stages
from scenewatch import Event

CONFIG = Path(__file__).parents[1] / "configs/construction-site.yaml"


def watched(stage: Stage, model: str | None) -> tuple[list[Event], dict[int, list[str]]]:
    """The events, and every label that each track had in turn."""
    shutil.rmtree(out := WORK / "sites" / stage.title, ignore_errors=True)
    events: list[Event] = []
    labels: dict[int, list[str]] = defaultdict(list)
    for result in scenewatch.run(stage.clip(), config=CONFIG, model=model, out=out, video=False):
        events += result.events
        tracks = result.detections
        for track_id, label in zip(
            np.asarray(tracks.tracker_id).tolist(), tracks.data["class_name"], strict=True
        ):
            if labels[track_id][-1:] != [label]:
                labels[track_id].append(str(label))
    return events, labels


def seconds_right(stage: Stage, events: list[Event]) -> np.ndarray:
    """How many are labelled, right in the record, and right by the latest `activity` event at the time."""
    totals = np.zeros(3, int)
    for label, stretches in stage.truth.items():
        # Only the longest track of that label counts, so a wrong label or a new id loses its seconds.
        tracks = [event for event in events if event.type == "track" and event.label == label]
        longest = max(tracks, key=lambda track: track.data["last_s"] - track.data["first_s"], default=None)
        own = [event for event in events if longest and event.track_id == longest.track_id]
        booked = [event.data for event in own if event.type == "machine_time"]
        told = [event for event in own if event.type == "activity"]
        for from_s, to_s, state in stretches:
            for time_s in np.arange(from_s + 0.5, to_s):
                in_record = {each["state"] for each in booked if each["start_s"] <= time_s < each["end_s"]}
                latest = [event.data["state"] for event in told if (event.media_s or 0) <= time_s][-1:]
                totals += 1, in_record == {state}, latest == [state]
    return totals


def encounters(events: list[Event]) -> list[Event]:
    return [event for event in events if event.type == "proximity" and event.data["state"] == "end"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="instead of the config's")
    parser.add_argument("--only", default="", help="the stages whose titles hold any of these, with commas")
    arguments = parser.parse_args()
    require_data()

    def chosen(stages: list[Stage]) -> list[Stage]:
        return [stage for stage in stages if any(part in stage.title for part in arguments.only.split(","))]

    print(f"{'':36} seconds  record  events  near-misses  tracks")
    staged_totals = np.zeros(3, int)
    for stage in chosen(activity_stages()):
        events, labels = watched(stage, arguments.model)
        seconds, *right = totals = seconds_right(stage, events)
        staged_totals += totals if stage.footage else 0
        tracks = ", ".join(f"{track_id} {' then '.join(names)}" for track_id, names in labels.items())
        shares = "".join(f"{count / seconds:8.1%}" for count in right)
        print(f"{stage.title:36} {seconds:7}{shares}  {len(encounters(events)):11}  {tracks}", flush=True)
    if seconds := staged_totals[0]:
        print(
            f"{'all staged':36} {seconds:7}"
            + "".join(f"{count / seconds:8.1%}" for count in staged_totals[1:])
        )

    print(f"\n{'a person':36} staged  raised")
    for stage in chosen(safety_stages()):
        events, labels = watched(stage, arguments.model)
        raised = ", ".join(
            f"{end.data['other_label']} at {end.data['distance_m']} m" for end in encounters(events)
        )
        found = "" if any("person" in names for names in labels.values()) else " (not detected)"
        print(f"{stage.title:36} {stage.encounters:6}  {raised or 'none'}{found}", flush=True)


if __name__ == "__main__":
    main()
