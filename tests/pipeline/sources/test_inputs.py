import pytest

from pipeline.errors import UsageError
from pipeline.sources.inputs import find_files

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
