import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_engine_starts_without_scipy_and_supervision_is_whole_when_it_is_needed():
    program = """
import sys
from pipeline.startup import importing_the_engine
with importing_the_engine():
    import pipeline.engine.run
import supervision as sv
early = sv.Detections
assert "scipy" not in sys.modules
from supervision import BoxAnnotator
assert sv.BoxAnnotator is BoxAnnotator and sv.Detections is early and sv.__version__
assert not hasattr(sv, "no_such_name")
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_no_camera_waits_for_the_rest_of_supervision_to_load():
    paths = [
        path
        for part in ("analysis", "measure", "rules", "streams")
        for path in ROOT.glob(f"pipeline/{part}/**/*.py")
    ]
    paths += [
        *ROOT.glob("trackers/**/*.py"),
        *ROOT.glob("sinks/**/*.py"),
        *ROOT.glob("detectors/runtimes/*.py"),
    ]
    assert {name for path in paths for name in re.findall(r"\bsv\.(\w+)", path.read_text("utf-8"))} == {
        "Detections"
    }
