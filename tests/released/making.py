"""Runs that are stopped halfway, to be kept with each release and opened by every later one.

In a checkout of the release: `python -m tests.released.making FOLDER ARCHIVE.tar.xz`.
"""

import os
import shutil
import sys
import tarfile
from pathlib import Path
from unittest.mock import patch

import yaml

import scenewatch
from pipeline.sources.footage import Footage
from tests.footage import ColourDetector, picture, write_clip
from tests.rendered_site import SiteDetector, excavator, filmed, ground, person, truck
from tests.servers import free_port

CONFIGS = Path(__file__).parents[2] / "configs"
SECONDS, STOP_S = 24, 13
_GROUND = {(0, 1): (0, 0), (1, 1): (30, 0), (1, 0): (30, 20), (0, 0): (0, 20)}
_EVERY_RULE = {
    "classes": ["car", "truck", "person"],
    "lines": {"gate": [0, 0.5, 1, 0.5]},
    "zones": {"left": {"points": [0, 0.3, 0.5, 0.3, 0.5, 0.9, 0, 0.9], "dwell_s": 0.5}},
    "masks": {"corner": [0, 0, 0.1, 0, 0, 0.1]},
    "calibration": [{"pixel": list(pixel), "metres": list(metres)} for pixel, metres in _GROUND.items()],
    "traffic": {"interval_s": 5},
    "incidents": {"speed_limit_kmh": 20},
    "evidence": {"snapshots": ["dwell"], "clips": ["dwell"], "pre_roll_s": 1, "post_roll_s": 1},
    "mot": True,
}


def _road(time_s):
    """Every 4 s a car passes down and a truck up. Someone stands at the side."""
    phase = time_s % 4
    moving = [("car", 100, 90 + 80 * (phase - 1.5)), ("truck", 220, 90 - 80 * (phase - 2.5))]
    return picture([*moving, ("person", 290, 60 + time_s)])


def _site(time_s):
    image = truck(excavator(ground(), swing_s=time_s), 380, 120)
    return filmed(person(image, max(215, 300 - 12 * time_s), 195), time_s)


RUNS = {
    "road": (_road, ColourDetector, "every-rule.yaml"),
    "site": (_site, SiteDetector, "construction-site.yaml"),
}


def start(folder, name, **settings):
    _, detector, config = RUNS[name]
    settings = {"out": folder / name, "timezone": "Europe/Berlin", "video": name == "road"} | settings
    clip = folder / f"{name}_20270104_080000.mp4"
    return scenewatch.run(clip, config=folder / config, detector=detector(), **settings)


def stop_halfway(folder, name, **settings):
    run, frames = start(folder, name, **settings), Footage.frames

    def stopping(*arguments):
        for frame in frames(*arguments):
            if frame.time_s >= STOP_S:
                run.stop(deliver=False)
            yield frame

    with patch.object(Footage, "frames", stopping):
        run.wait()


def main(folder, archive):
    folder.mkdir()
    os.chdir(folder)
    for config in CONFIGS.glob("*.yaml"):
        shutil.copy(config, folder)
    Path("every-rule.yaml").write_text(yaml.safe_dump(_EVERY_RULE))
    for name, (draw, _, _) in RUNS.items():
        write_clip(Path(f"{name}_20270104_080000.mp4"), draw, SECONDS, 10, options={"crf": "28", "g": "50"})
        stop_halfway(Path(), name, kafka={"servers": f"127.0.0.1:{free_port()}"})
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(".")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
