from pathlib import PurePosixPath

from hypothesis import given
from hypothesis import strategies as st

from pipeline.planning.names import Names, telling_apart


def test_twins_are_named_after_the_folders_that_differ():
    paths = ["in/north/may/1.mp4", "in/south/may/1.mp4", "in/south/may/2.mp4", "in/x.mp4", "in/old/X.mkv"]
    assert telling_apart([*map(PurePosixPath, paths)]) == ["north-1", "south-1", "2", "x", "old-X"]


@given(st.lists(st.text("aA-2/:. \n", max_size=6)))
def test_names_are_unique_and_safe_on_any_file_system(wishes):
    names = Names(None, ["a"])
    given = [names.give(wish) for wish in wishes]
    assert len({name.casefold() for name in [*given, "a"]}) == len(wishes) + 1
    assert not any(set(name) & set("/:\n") or name.startswith(".") for name in given)
