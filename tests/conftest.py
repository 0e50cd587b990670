import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
# Converted models are kept between test runs, but apart from the user's own.
os.environ.setdefault("SCENEWATCH_CACHE", str(ROOT / ".cache/tests"))
if "PYTEST_XDIST_WORKER" in os.environ:
    # Each core has a test of its own, and torch's threads would spin while they wait for one another.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage, weights and data sets."""
    folder = Path(os.environ.get("SCENEWATCH_DATA", ROOT.parent / "shared"))
    if not (folder / "video").is_dir():
        pytest.skip("needs the real footage and data sets: set SCENEWATCH_DATA")
    return folder.resolve()
