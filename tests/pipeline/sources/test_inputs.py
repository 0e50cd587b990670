import pytest

from pipeline.errors import UsageError
from pipeline.sources.inputs import find_files
from pipeline.sources.skipped import Skipped

FILES = [
    "b.MP4",
    "a [1].jpg",
    "notes.txt",
    "._b.MP4",
    "day/c.ts",
    ".trash/d.mp4",
    "old/events.db",
    "old/b.mp4",
    "out/e.mp4",
]


@pytest.fixture
def found(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return lambda text: [
        str(p.relative_to(tmp_path)) for p in find_files(str(tmp_path / text), tmp_path / "out")
    ]


def test_a_folder_gives_its_media_but_no_results_or_hidden_files(found):
    assert found(".") == ["a [1].jpg", "b.MP4", "day/c.ts"]


def test_globs_match_the_same_files(found):
    assert found("**/*.ts") == ["day/c.ts"]
    assert sorted(found("**")) == found(".")


def test_a_named_file_is_taken_as_it_is(found):
    assert [found(name) for name in ("a [1].jpg", "missing.mp4")] == [["a [1].jpg"], ["missing.mp4"]]


@pytest.mark.parametrize(
    ("text", "message"), [("*.mkv", "No videos or images"), ("out", "both the input and --out")]
)
def test_nothing_to_do_is_an_error(found, text, message):
    with pytest.raises(UsageError, match=message):
        found(text)


def test_what_is_passed_over_is_counted_by_its_reason(tmp_path):
    for name in ["a.MP4", "A.jpg", "a.mp4.jpg", "a.xml", "a.THM", "b.jpg", ".DS_Store", "@eaDir/a.mp4/t.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    skipped = Skipped()
    assert [path.name for path in find_files(str(tmp_path), None, skipped)] == ["a.MP4", "b.jpg"]
    counts = {reason: entry["count"] for reason, entry in skipped.summary().items()}
    assert counts == {"hidden": 2, "a video's thumbnail": 2, "not video or an image": 2}
    assert [path.name for path in find_files(str(tmp_path / "**/*.jpg"))] == ["A.jpg", "a.mp4.jpg", "b.jpg"]


def test_linked_folders_are_followed_once(tmp_path):
    for folder in ("in", "disk"):
        (tmp_path / folder).mkdir()
    (tmp_path / "disk/a.mp4").touch()
    (tmp_path / "in/june").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/loop").symlink_to(tmp_path / "in")
    assert find_files(str(tmp_path / "in")) == [tmp_path / "in/june/a.mp4"]


def test_a_folder_that_cannot_be_listed_becomes_a_source_which_will_fail(tmp_path, monkeypatch):
    def forbidden(folder):
        raise PermissionError

    monkeypatch.setattr("os.scandir", forbidden)
    assert find_files(str(tmp_path)) == [tmp_path]
