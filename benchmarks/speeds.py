"""Speeds at a line against the true ones, on rendered roads whose geometry is known.

Solid blocks, found by their colour, show the error of the geometry. Pictures of real cars, standing on the
road and found by the real detector, add the detector's.
"""

import itertools
import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import scenewatch
from benchmarks.cutouts import Cutout, passages
from benchmarks.data import DATA, WEIGHTS, WORK, require_data
from benchmarks.staging import Timed, staged
from pipeline.rules.boxes import size_of
from tests.footage import ColourDetector
from tests.rendered_road import Camera

SIZE = (960, 540)
RATE = 25
SPEEDS_KMH = (30, 50, 70, 90, 110, 130)


@dataclass(frozen=True)
class Site:
    name: str
    camera: Camera
    lanes_x: tuple[float, float]
    reach_y: tuple[float, float]
    """Where vehicles begin and end."""
    marks_y: tuple[float, float]
    line_y: float


SITES = (
    Site("bridge", Camera(8, 15, 0, SIZE), (-2, 2), (8, 90), (15, 50), 28),
    Site("mast", Camera(12, 22, 20, SIZE), (7, 11), (6, 90), (18, 50), 30),
    Site("low pole", Camera(5, 10, 10, SIZE), (3, 6.5), (6, 80), (14, 45), 24),
    Site("side on", Camera(10, 22, 90, SIZE), (22, 26), (-25, 25), (-9, 9), 0),
)
Draw = Callable[[np.ndarray, Camera, int, float, float], None]


def draw_block(image: np.ndarray, camera: Camera, number: int, x: float, y: float) -> None:
    camera.draw(image, "truck" if number % 3 == 2 else "car", x, y)


def drawing_cars(cars: list[Cutout]) -> Draw:
    def draw(image: np.ndarray, camera: Camera, number: int, x: float, y: float) -> None:
        car, corners = cars[number % len(cars)], camera.outline("car", x, y)
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        margin = 0.06 * (right - left), 0.06 * (bottom - top)  # As the cut-out has around its car.
        car.paste(
            image,
            (
                round(left - margin[0]),
                round(top - margin[1]),
                round(right + margin[0]),
                round(bottom + margin[1]),
            ),
        )

    return draw


def errors_at(site: Site, kind: str, draw: Draw, **detector: Any) -> tuple[list[float], int]:
    """The error of each vehicle's speed as a share of the true one, and how many vehicles there were."""
    camera, (near, far) = site.camera, site.reach_y
    journeys = list(itertools.product((0, 1), SPEEDS_KMH))
    cues_s = list(itertools.accumulate(((far - near) * 3.6 / kmh + 3 for _, kmh in journeys), initial=0.0))

    def footage() -> Iterator[Timed]:
        road = camera.empty_road()
        for number, (lane, kmh) in enumerate(journeys):
            for frame in range(round(cues_s[number] * RATE), round(cues_s[number + 1] * RATE)):
                image, driven = road.copy(), (frame / RATE - cues_s[number]) * kmh / 3.6
                if driven < far - near:
                    draw(image, camera, number, site.lanes_x[lane], far - driven if lane else near + driven)
                yield frame / RATE, image

    left, right = site.lanes_x
    shutil.rmtree(out := WORK / "speeds", ignore_errors=True)
    run = scenewatch.run(
        staged(WORK / f"speeds-{site.name}-{kind}.mp4", footage),
        lines={"gate": camera.project([(left - 8, site.line_y, 0), (right + 8, site.line_y, 0)])},
        calibration=camera.calibration((left - 2, right + 2), site.marks_y),
        out=out,
        video=False,
        **detector,
    )
    crossings = [event.data for result in run for event in result.events if event.type == "crossing"]
    errors = [
        crossing["speed_kmh"] / journeys[int(np.searchsorted(cues_s, crossing["crossed_s"])) - 1][1] - 1
        for crossing in crossings
        if crossing["speed_kmh"] is not None
    ]
    return errors, len(journeys)


def main() -> None:
    require_data()
    tracks = passages(DATA / "video/road_freeway_720p.mp4", ["car"])[:6]
    cars = drawing_cars([max(cuts, key=lambda cut: size_of(cut.box)) for cuts in tracks])
    for site in SITES:
        for kind, (errors, vehicles) in {
            "blocks": errors_at(site, "blocks", draw_block, detector=ColourDetector()),
            "cars": errors_at(site, "cars", cars, model=WEIGHTS, classes=["car", "truck", "bus"]),
        }.items():
            sizes = [abs(error) for error in errors] or [float("nan")]
            print(
                f"{site.name:9} {kind:7} {len(errors)} speeds of {vehicles} vehicles, "
                f"{sum(size <= 0.05 for size in sizes)} within 5%; "
                f"error {statistics.mean(sizes):.1%} on average, {max(sizes):.1%} at most",
                flush=True,
            )


if __name__ == "__main__":
    main()
