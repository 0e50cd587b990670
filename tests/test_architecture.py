import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"pipeline", "detectors", "trackers", "sinks", "scenewatch"}


def imported_by(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", ["detectors", "trackers", "sinks"])
def test_only_the_pipeline_imports_other_packages(package):
    assert set(imported_by(package)) & PACKAGES == {package}


def test_the_pipeline_does_not_import_the_public_api():
    assert set(imported_by("pipeline")) & PACKAGES == PACKAGES - {"scenewatch"}
