import importlib

from typer.testing import CliRunner

from pipeline.cli.main import app


def doctor(*arguments):
    result = CliRunner().invoke(app, ["doctor", *arguments], catch_exceptions=False)
    return result.exit_code, {line[6:21].strip(): line for line in result.output.splitlines()}


def test_a_whole_installation_has_no_fault():
    status, lines = doctor()
    assert status == 0, lines
    assert "OpenVINO" in lines["Runtime"] or "torch" in lines["Runtime"]


def test_each_fault_has_its_remedy_and_hides_no_other(tmp_path, monkeypatch):
    def without_desktop(name, real=importlib.import_module):
        if name == "cv2":
            raise ImportError("libGL.so.1: cannot open shared object file")
        return real(name)

    (tmp_path / "file").touch()
    monkeypatch.setenv("SCENEWATCH_CACHE", str(tmp_path / "file/cache"))
    monkeypatch.setattr(importlib, "import_module", without_desktop)
    status, lines = doctor("--model", "nonsense")
    faults = {subject: line for subject, line in lines.items() if line.startswith("FAULT")}
    assert (status, list(faults)) == (1, ["opencv-python", "Cache", "Model"])
    assert "opencv-python-headless" in faults["opencv-python"]
    assert "SCENEWATCH_CACHE" in faults["Cache"]
