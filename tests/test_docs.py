import json
import re
import shlex
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
import typer

from pipeline.analysis import models
from pipeline.cli.main import app
from pipeline.config.loading import load_settings
from pipeline.config.settings import Settings
from pipeline.engine import run
from tests.footage import ColourDetector, write_clip

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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
    for page in PAGES:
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


def commands(page):
    lines = [
        shlex.split(line, comments=True)
        for block in blocks(page, "sh")
        for line in re.findall(r"(?m)^scenewatch .*", block)
    ]
    return [words[1:] for words in lines]


def test_every_command_is_one_that_the_program_takes():
    known = typer.main.get_command(app).commands
    shown = [words for page in PAGES for words in commands(page)]
    for name, *arguments in shown:
        known[name].make_context(name, arguments)
    assert len(shown) > 40


def test_every_config_example_loads(tmp_path, monkeypatch):
    pages = [page for page in PAGES if page.name != "training.md"]  # Its examples are recipes.
    examples = [example for page in pages for example in blocks(page, "yaml")]
    for example in examples:
        for variable in re.findall(r"\$\{(\w+)\}", example):
            monkeypatch.setenv(variable, "secret")
        (tmp_path / "example.yaml").write_text(example, encoding="utf-8")
        load_settings(tmp_path / "example.yaml")
    assert len(examples) > 10


class EveryClass(ColourDetector):
    class_names = (*ColourDetector.class_names, "bus", "motorcycle", "bicycle", "excavator", "dump_truck")


@pytest.mark.parametrize("guide", ["docs/roads.md", "docs/sites.md", "docs/batch.md", "docs/replay.md"])
def test_the_first_commands_of_each_guide_run(tmp_path, monkeypatch, capfd, guide):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "Run", partial(run.Run, detector=EveryClass()))
    monkeypatch.setattr(models.Models, "_load", lambda _, name: models.Model(name, name, EveryClass(), 0.25))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    shutil.copytree(ROOT / "configs", "configs")
    for name in ("road.yaml", "better-road.yaml"):
        shutil.copy("configs/road.yaml", name)
    Path("footage").mkdir()
    write_clip(Path("clip.mp4"))
    shutil.copy("clip.mp4", "footage")
    for words in commands(guide):
        if "--watch" not in words:
            assert not app(words, standalone_mode=False), words
    assert json.loads(Path("results/summary.json").read_text())["sources"][0]["frames"] == 100
    assert "Error" not in capfd.readouterr().err
    assert Path("results/report.html").stat().st_size > 1000
