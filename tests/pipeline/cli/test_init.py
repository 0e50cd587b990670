import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from typer.testing import CliRunner

from pipeline.cli.init import Use
from pipeline.cli.main import app
from pipeline.errors import UsageError

CONFIGS = Path(__file__).parents[3] / "configs"


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize("shipped", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_config_can_be_written_and_fits_the_schema(tmp_path, shipped):
    assert "Next: scenewatch run" in command("init", Use(shipped.stem).upper(), tmp_path)
    text = (tmp_path / shipped.name).read_text()
    assert yaml.safe_load(text) == yaml.safe_load(shipped.read_text())
    assert "# " in text and f"configs/{shipped.name}" not in text
    jsonschema.validate(yaml.safe_load(text), json.loads(command("schema")))


def test_a_file_that_exists_is_left_alone(tmp_path):
    (mine := tmp_path / "my road.yaml").write_text("mine")
    with pytest.raises(UsageError, match="exists"):
        command("init", "road", mine)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("config", "valid"),
    [
        ("{lines: {gate: [0, 1, 2, 3]}, classes: 'car, bus', incidents: true, sources: [a.mp4]}", True),
        ("{duration: '${SECONDS}', zones: null, kafka: 'broker:9092'}", True),
        ("{line: {}}", False),
        ("{lines: {gate: {points: [0, 1, 2, 3], direction: up}}}", False),
        ("{sources: [{input: a.mp4, nmae: north}]}", False),
        ("{duration: soon}", False),
    ],
)
def test_the_schema_takes_short_forms_and_marks_mistakes(config, valid):
    validator = jsonschema.Draft202012Validator(json.loads(command("schema")))
    assert validator.is_valid(yaml.safe_load(config)) is valid
