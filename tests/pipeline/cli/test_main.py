import subprocess
import sys
from importlib.metadata import version

from tests.command import finished

HEAVY = {"torch", "numpy", "av", "cv2", "kafka", "openvino", "supervision", "pydantic"}


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from pipeline.cli.main import app; "
        "app(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"run", "probe", "events", "deliver"} <= set(words.split())
    assert not HEAVY & set(words.splitlines()[-1].split())


def test_flags_are_shown_without_a_value():
    output = finished("run", "--help")[1]
    assert "--mot" in output and "bool" not in output


def test_bad_usage_is_one_line_and_status_2(tmp_path):
    status, output, log = finished("events", tmp_path)
    assert (status, output, log.count("\n"), "holds no results" in log) == (2, "", 1, True)


def test_the_version_and_the_shell_completion():
    assert finished("--version")[:2] == (0, f"scenewatch {version('scenewatch')}\n")
    typed = {"_SCENEWATCH_COMPLETE": "complete_bash", "COMP_WORDS": "scenewatch init f", "COMP_CWORD": "2"}
    assert finished("init", **typed)[1].split() == ["foggy-road"]
