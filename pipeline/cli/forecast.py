"""What `--dry-run` prints: plain lines, so that a long list can be searched."""

import shutil
from pathlib import Path

from rich.filesize import decimal

from pipeline.engine.dry_run import Entry, Forecast


def print_forecast(forecast: Forecast) -> None:
    entries = forecast.entries
    width = min(40, max(len("Name"), *(len(entry.name) for entry in entries)))
    print(f"{'Name':{width}}  {'Length':>9}  {'Size':>9}  {'State':7}  File")
    for entry in entries:
        path = entry.input if entry.input.isprintable() else repr(entry.input)
        figures = f"{_clock(entry.length_s):>9}  {decimal(entry.size):>9}"
        print(f"{entry.name:{width}}  {figures}  {_state(entry):7}  {path}")

    left = [entry.left_s for entry in entries if entry.left_s]
    footage_s, size = sum(entry.length_s for entry in entries), sum(entry.size for entry in entries)
    print(f"\nFiles      {len(entries):,}, with {_clock(footage_s)} of footage in {decimal(size)}")
    if not left:
        print("To do      nothing")
        return
    video = "on" if forecast.video else "off"
    print(f"To do      {len(left):,}, with {_clock(sum(left))}; annotated video is {video}")
    if not forecast.tried_s:
        print("Time       unknown, as none of the files that were tried can be read")
        return
    folder = (forecast.out or Path()).absolute()
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    print(
        f"Time       about {_clock(forecast.time_s)}, {forecast.workers} at a time, "
        f"from a trial on {forecast.tried_s:.0f} s of footage"
    )
    verdict = ", which is NOT ENOUGH" * (free < forecast.disk_bytes)
    print(f"Disk       about {decimal(forecast.disk_bytes)}, with {decimal(free)} free{verdict}")


def _state(entry: Entry) -> str:
    if entry.error:
        return "failed"
    if entry.left_s is None:
        return "done"
    return "begun" if entry.left_s < entry.length_s else "new"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
