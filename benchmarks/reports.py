"""What history and the report add to a run. `results.py` times reports on large stores."""

import statistics
import timeit

from benchmarks.data import DATA, VEHICLES, WORK, looped, machine, require_data
from benchmarks.process import OUT, run_scenewatch
from sinks.report import write_report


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
    report_s = statistics.median(timeit.repeat(lambda: write_report(OUT), number=1))
    print(f"Its report: {report_s * 1e3:.0f} ms, {(OUT / 'report.html').stat().st_size / 1e3:.0f} kB")


if __name__ == "__main__":
    print(machine())
    short_run()
