import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"pipeline", "detectors", "trackers", "sinks", "scenewatch"}
LAYERS = [
    "errors",
    "startup",
    "ground",
    "config",
    "sources",
    "measure",
    "rules",
    "checkpoint",
    "analysis",
    "results",
    "history",
    "planning",
    "streams",
    "batch",
    "engine",
    "replay",
    "probe",
    "labelling",
    "checkup",
    "api",
    "web",
    "cli",
]


def imports(package):
    """Each module that is imported, with the one that imports it, as their parts."""
    for path in (ROOT / package).rglob("*.py"):
        importer = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((alias.name.split("."), importer) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield from (([*node.module.split("."), alias.name], importer) for alias in node.names)


def imported_by(package):
    return (module[0] for module, _ in imports(package))


@pytest.mark.parametrize("package", ["detectors", "trackers", "sinks"])
def test_only_the_pipeline_imports_other_packages(package):
    assert set(imported_by(package)) & PACKAGES == {package}


def test_the_pipeline_does_not_import_the_public_api():
    assert set(imported_by("pipeline")) & PACKAGES == PACKAGES - {"scenewatch"}


def test_each_part_of_the_pipeline_imports_only_those_below_it():
    upwards = [
        (".".join(importer), ".".join(module))
        for module, importer in imports("pipeline")
        if module[0] == "pipeline" and LAYERS.index(module[1]) > LAYERS.index(importer[1])
    ]
    assert upwards == []
