import json

import pytest

from tests.command import finished
from tests.footage import write_clip


def test_the_closing_table_gives_the_counts_and_a_bad_file_gives_status_1(tmp_path):
    clip = write_clip(tmp_path / "[bold]a.mp4")
    arguments = ["run", clip, "--line", "gate=0,0.5,1,0.5", "--out", tmp_path / "out"]
    status, output, _ = finished(*arguments, COLUMNS="200")
    assert status == 0 and all(
        text in output for text in ("[bold]a", "gate down: 1 (1 car)", str(tmp_path / "out"))
    )
    status, _, log = finished(*arguments, tmp_path / "missing.mp4")
    sources = json.loads((tmp_path / "out/summary.json").read_text())["sources"]
    assert (status, [source["status"] for source in sources]) == (
        1,
        ["ok", "failed"],
    ) and "No such file" in log


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--line", "1,2,3,4"], "has no name"),
        (["--zone", "yard=1,2,3,4"], "three or more"),
        (["road.yaml"], "Put -c before it"),
        (["--classes", "lorry"], "Its classes: car, truck, person"),
    ],
)
def test_bad_usage_starts_nothing(tmp_path, options, message):
    status, _, log = finished("run", "a.mp4", "--out", tmp_path / "out", *options)
    assert (status, log.count("\n"), (tmp_path / "out").exists()) == (2, 1, False) and message in log
