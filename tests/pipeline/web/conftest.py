import shutil

import pytest

import scenewatch
from tests.footage import ColourDetector, write_clip


@pytest.fixture(autouse=True)
def no_token(monkeypatch, tmp_path):
    monkeypatch.delenv("SCENEWATCH_WEB_TOKEN", raising=False)
    monkeypatch.delenv("SCENEWATCH_WEB_HOSTS", raising=False)
    monkeypatch.setattr("pipeline.web.access.user_state_path", lambda _: tmp_path / "state")


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    north = write_clip(folder / "north.mp4")
    south = write_clip(folder / "south.mp4", seconds=2)
    scenewatch.run(
        {"input": north, "start": "2027-01-03T08:00:00Z"},
        south,
        out=folder / "out",
        detector=ColourDetector(),
        lines={"<b>gate": "0,90,320,90"},
        evidence={"snapshots": ["crossing"]},
    ).wait()
    return folder / "out"


@pytest.fixture
def results(_finished, tmp_path):
    """In north a car crosses down and a truck up. In south, whose start is unknown, only the car does."""
    return shutil.copytree(_finished, tmp_path / "out")
