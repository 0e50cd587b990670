import re
from pathlib import Path

import pytest

from pipeline.config.loading import load_settings
from pipeline.config.settings import Settings
from pipeline.engine import models
from tests.footage import ColourDetector, write_clip

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    ("number", "printed"), [(0, "{'down': {'car': 1}, 'up': {'truck': 1}}"), (1, '"appeared"')]
)
def test_the_python_examples_run(tmp_path, monkeypatch, capsys, number, printed):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        models.Models, "_load", lambda _, name: models.Model(name, name, ColourDetector(), 0.25)
    )
    write_clip(tmp_path / "road.mp4")
    exec(blocks("docs/python.md", "python")[number], {})
    assert printed in capsys.readouterr().out


def test_the_configuration_page_has_every_key_and_a_valid_example(tmp_path):
    page = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    assert [key for key in Settings.model_fields if f"`{key}`" not in page] == []
    (tmp_path / "site.yaml").write_text(blocks("docs/configuration.md", "yaml")[0])
    assert load_settings(tmp_path / "site.yaml").sources[1].name == "north"


def test_links_lead_to_files_and_headings_that_exist():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            titles = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                if heading and target.exists()
                else []
            )
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            if not target.exists() or (heading and heading not in anchors):
                broken.append((page.name, path, heading))
    assert broken == []
