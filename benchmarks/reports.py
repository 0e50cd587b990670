"""The report and the store's queries at a million events, and what history and the report add to a run."""

import shutil
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product

from benchmarks.data import DATA, VEHICLES, WORK, looped, machine, require_data
from benchmarks.large_store import START, fill
from benchmarks.process import OUT, SCENEWATCH, measure, run_scenewatch
from sinks.charts import clock_axis
from sinks.report import write_report
from sinks.store import STORE_NAME, Store
from sinks.store.browse import counts_over_time, newest
from sinks.store.query import Filter

STORES = {"month": True, "crossings": False}
"""With or without an event for each track. Crossings cost the report most."""


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _fill() -> None:
    for name, tracks in STORES.items():
        if not (WORK / name).exists():
            shutil.rmtree(partial_folder := WORK / f"{name}.partial", ignore_errors=True)
            fill(partial_folder, tracks=tracks)
            partial_folder.rename(WORK / name)


def million() -> None:
    _fill()
    for name in STORES:
        measured = measure([SCENEWATCH, "report", str(WORK / name)])
        report_mb, store_mb = (
            (WORK / name / file).stat().st_size / 1e6 for file in ("report.html", STORE_NAME)
        )
        print(
            f"{name}: {measured.wall_s:.1f} s, {measured.peak_mb:.0f} MB of memory; "
            f"{report_mb:.1f} MB from a store of {store_mb:.0f} MB"
        )


def queries() -> None:
    _fill()
    ranges = [(None, None), (None, "2027-03-02"), ("2027-03-10", "2027-03-11"), ("2028", None)]
    choices = product(
        ([], ["camera-1"], ["camera-2", "camera-4"], ["absent"]),
        ([], ["crossing"], ["wrong_way", "camera"]),
        ([], ["bus"], ["excavator"]),
        ([], ["gate"]),
        ranges,
    )
    with Store(WORK / "month") as store:
        pages = [_seconds(partial(newest, store, Filter(*each[:4], *each[4]))) for each in choices]
        edges = clock_axis(START.timestamp(), START.timestamp() + 30 * 86_400).edges
        counts_s = _seconds(lambda: counts_over_time(store, Filter(types=["crossing"]), edges))
    print(
        f"A page, over {len(pages)} filters: median {statistics.median(pages) * 1e3:.1f} ms, "
        f"slowest {max(pages) * 1e3:.1f} ms. A month's counts: {counts_s * 1e3:.0f} ms"
    )


def short_run() -> None:
    require_data()
    clip = looped(DATA / "video/road_dual_carriageway_720p.mp4", 100)
    (bare := WORK / "no-history.yaml").write_text("history: {tracks: false, pictures: false}")
    options = ["--no-video", "--line", "gate=20,500,1270,500"]
    pairs = [
        [run_scenewatch(clip, VEHICLES, *options, *more)[0] for more in (["-c", str(bare)], [])]
        for _ in range(3)
    ]
    for title, runs in zip(("Without history", "With it"), zip(*pairs, strict=True), strict=True):
        wall_s = statistics.median(run.wall_s for run in runs)
        print(f"{title}: {wall_s:.2f} s, {max(run.peak_mb for run in runs):.0f} MB")
    report_s = statistics.median(_seconds(lambda: write_report(OUT)) for _ in range(5))
    print(f"Its report: {report_s * 1e3:.0f} ms, {(OUT / 'report.html').stat().st_size / 1e3:.0f} kB")


if __name__ == "__main__":
    print(machine())
    for part in (million, queries, short_run):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
