"""Running a command as users would, and measuring the whole process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.data import WEIGHTS, WORK

SCENEWATCH = str(Path(sys.executable).with_name("scenewatch"))
OUT = WORK / "out"


@dataclass(frozen=True)
class Measured:
    wall_s: float
    peak_mb: float
    output: str


def measure(command: list[str]) -> Measured:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s, process.returncode = time.perf_counter() - started, status
        output.seek(0)
        text = output.read()
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{text}")
    return Measured(wall_s, usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 1000), text)


def run_scenewatch(clip: Path, classes: list[str], *options: str) -> tuple[Measured, dict[str, Any]]:
    """Into a fresh `OUT`. Returns the measurement, and the source's summary with the runtime added."""
    shutil.rmtree(OUT, ignore_errors=True)
    command = [SCENEWATCH, "run", str(clip), "--model", str(WEIGHTS), "--classes", ",".join(classes)]
    measured = measure([*command, "--out", str(OUT), *options])
    summary = json.loads((OUT / "summary.json").read_text())
    return measured, summary["sources"][0] | {"runtime": summary["runtime"]}
