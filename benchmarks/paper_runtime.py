"""Each paper model's default runtime against eager torch: 720p frames in, boxes out, on all cores.

    python -m benchmarks.paper_runtime [MODEL...]

Models run at their papers' sizes with random weights, which cost the same arithmetic as trained ones.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from detectors.loading import load_detector
from detectors.network import Network
from detectors.paper.blueprint import Blueprint
from detectors.paper.build import build_model
from detectors.paper.catalogue import ARCHITECTURES
from detectors.paper.checkpoint import save_model
from detectors.runtimes.base import NetworkDetector
from detectors.runtimes.torch_runtime import TorchDetector

FRAME = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)


def frames_a_second(detector: NetworkDetector, seconds: float) -> float:
    """With as many frames in flight as the detector asks for, as in the video pipeline."""

    def work(duration: float) -> float:
        started, frames = time.perf_counter(), 0
        while not frames or time.perf_counter() - started < duration:
            detector.detect([FRAME])
            frames += 1
        return frames / (time.perf_counter() - started)

    with ThreadPoolExecutor(detector.concurrency) as pool:
        list(pool.map(work, [0.0] * detector.concurrency))  # compiles and warms up
        return sum(pool.map(work, [seconds] * detector.concurrency))


def compare(name: str, folder: Path, seconds: float) -> str:
    torch.manual_seed(0)
    model = build_model(Blueprint.published(name))
    info, path = model.blueprint.info, folder / f"{name}.safetensors"
    save_model(path, model)
    eager = frames_a_second(TorchDetector(Network(info, model.eval()), precision="f32"), seconds)
    line = "{:18} {}x{}  eager {:.2f}".format(name, *info.padded_size(*info.picture_size(1280, 720)), eager)
    for precision in ("auto", "f32"):
        detector = load_detector(str(path), device="cpu", precision=precision)
        tuned = frames_a_second(detector, seconds)
        line += f"  {detector.runtime} {tuned:.2f} ({tuned / eager:.1f}x)"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", metavar="MODEL", help="by default the five paper models")
    parser.add_argument("--seconds", type=float, default=3, help="for each measurement")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SCENEWATCH_CACHE"] = folder  # converted random weights are of no further use
        for name in arguments.models or dict.fromkeys(entry.paper_model for entry in ARCHITECTURES.values()):
            print(compare(name, Path(folder), arguments.seconds), flush=True)


if __name__ == "__main__":
    main()
