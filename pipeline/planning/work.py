"""What is still to be done for a file."""

from collections.abc import Iterable
from pathlib import Path

from pipeline.config.address import Address
from pipeline.planning.planner import Job
from pipeline.sources.inputs import is_image


def wanted_outputs(job: Job, video: bool, mot: bool) -> list[str]:
    assert not isinstance(job.location, Address)
    picture = [".jpg" if is_image(job.location) else ".mp4"] if video else []
    return [job.record.name + suffix for suffix in picture + [".mot.txt"] * mot]


def has_work(job: Job, outputs: Iterable[str], duration_s: float | None, out: Path) -> bool:
    record = job.record
    read = record.complete or (job.growing and record.status in ("ok", "partial"))
    covered = (read and record.segments >= len(job.segments)) or (
        duration_s is not None and record.status == "ok" and record.duration_s >= duration_s - 1e-6
    )
    return not covered or any(name not in record.outputs or not (out / name).exists() for name in outputs)
