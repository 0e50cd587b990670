from sinks.evidence import cap as cap_module
from sinks.evidence.cap import MediaCap


def name(second):
    return f"20270103T0815{second:02}.000Z-crossing-5f0c1a2b.jpg"


def admit(cap, folder, second, size=100):
    (folder / ".partial").write_bytes(bytes(size))
    cap.admit(folder / ".partial", folder / name(second))


def test_the_oldest_of_all_cameras_goes_first_even_from_an_earlier_run(tmp_path, monkeypatch):
    monkeypatch.setattr(cap_module, "_OLDEST_KNOWN", 2)
    folders = [tmp_path / "a", tmp_path / "b"]
    for folder in folders:
        folder.mkdir()
    for second in range(30):
        if second % 10 == 0:
            cap = MediaCap([*folders, tmp_path / "unused"], 500)
        admit(cap, folders[second % 3 == 0], second)
        kept = sorted(path.name for path in tmp_path.glob("*/*"))
        assert kept == [name(n) for n in range(max(0, second - 4), second + 1)]


def test_users_files_and_the_newest_are_never_deleted(tmp_path):
    (tmp_path / f"keep-{name(0)}").write_bytes(bytes(900))
    cap = MediaCap([tmp_path], 500)
    admit(cap, tmp_path, 1)
    admit(cap, tmp_path, 2, size=700)
    assert {path.name for path in tmp_path.iterdir()} == {f"keep-{name(0)}", name(2)}


def test_room_that_a_user_has_made_is_used(tmp_path):
    cap = MediaCap([tmp_path], 300)
    for second in range(3):
        admit(cap, tmp_path, second)
    (tmp_path / name(1)).unlink()
    admit(cap, tmp_path, 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == [name(0), name(2), name(3)]
