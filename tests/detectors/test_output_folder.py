import pytest

from detectors.errors import DetectorError
from detectors.output_folder import new_folder


@pytest.mark.parametrize("exists", [False, True])
def test_output_appears_whole_and_is_never_replaced(exists, tmp_path):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    with pytest.raises(KeyboardInterrupt), new_folder(out) as folder:
        (folder / "half").touch()
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [out] * exists
    with new_folder(out) as folder:
        (folder / "whole").touch()
    with pytest.raises(DetectorError, match="already exists"), new_folder(out):
        pass
    assert sorted(tmp_path.rglob("*")) == [out, out / "whole"]


def test_an_impossible_place_is_one_line(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DetectorError, match="Cannot write"), new_folder(tmp_path / "file/out"):
        pass
