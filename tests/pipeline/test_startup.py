import subprocess
import sys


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
