import shutil
from dataclasses import replace

import pytest

from detectors.training.job import Job
from tests.detectors.training.scenes import write_scenes


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("scenes"))


@pytest.fixture
def job(scenes, tmp_path):
    """Makes a small job. Keywords that are not fields of Job are switches or recipe values."""

    def make(architecture="yolov7-tiny-simam", **changes):
        fields = {name: changes.pop(name) for name in list(changes) if name in Job.__dataclass_fields__}
        small = Job(
            architecture, scenes, tmp_path / "out", settings={"size": 96, "batch": 4} | changes, device="cpu"
        )
        return replace(small, **fields)

    yield make
    shutil.rmtree(tmp_path)  # weights are large, and pytest keeps the folders of its last runs
