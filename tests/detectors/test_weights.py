import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from detectors import loading, weights
from detectors.cache import cached
from detectors.errors import DetectorError, ModelUnavailableError
from detectors.runtimes.int8 import agrees, nearest


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENEWATCH_CACHE", str(tmp_path))


@pytest.fixture
def release(monkeypatch):
    """Serves yolo11n whole, and yolo11s cut short. Yields the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if self.path in ("/yolo11n.pt", "/yolo11s.pt") else 404)
            self.send_header("Content-Length", "7" if self.path == "/yolo11n.pt" else "700")
            self.end_headers()
            self.wfile.write(b"weights")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(weights, "ULTRALYTICS_RELEASE", f"http://127.0.0.1:{server.server_port}")
        yield asked
        server.shutdown()


def test_a_named_model_is_downloaded_once(release):
    first, second = weights.find_weights("yolo11n"), weights.find_weights("YOLO11n.pt")
    assert (first.path.read_bytes(), first.digest, release) == (b"weights", second.digest, ["/yolo11n.pt"])


@pytest.mark.parametrize("name", ["yolo11s", "yolo99q"])
def test_a_failed_download_leaves_nothing_behind(release, tmp_path, name):
    with pytest.raises(ModelUnavailableError, match=f"Cannot download {name}"):
        weights.find_weights(name)
    assert not list(tmp_path.rglob("*.pt"))


@pytest.mark.parametrize("name", ["best.pt", "runs/best.safetensors", "frobnicator"])
def test_an_unknown_model_says_what_can_be_given(name):
    with pytest.raises(DetectorError, match=r"No model or file.*an Ultralytics name"):
        weights.find_weights(name)


def test_concurrent_runs_make_a_cache_entry_once_and_see_it_whole():
    made = []

    def make(path):
        made.append(path.write_text("half"))
        time.sleep(0.05)
        path.write_text("whole")

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: cached("a/b", make).read_text(), range(4))) == {"whole"}
    assert len(made) == 1


@pytest.mark.parametrize(
    ("gpus", "asked", "chosen"),
    [
        (0, ("auto", "auto"), ("openvino", "cpu")),
        (0, ("torch", "auto"), ("torch", "cpu")),
        (1, ("auto", "auto"), ("torch", "cuda")),
        (1, ("openvino", "auto"), ("openvino", "cpu")),
        (2, ("auto", "cuda:1"), ("torch", "cuda:1")),
        (1, ("auto", "cuda:1"), "not available"),
        (1, ("openvino", "cuda"), "runs on the CPU"),
        (0, ("auto", "gpu"), "Unknown device"),
    ],
)
def test_the_runtime_follows_the_hardware(monkeypatch, gpus, asked, chosen):
    monkeypatch.setattr(loading, "_gpu_count", lambda: gpus)
    if isinstance(chosen, str):
        with pytest.raises(DetectorError, match=chosen):
            loading.choose_runtime(*asked)
    else:
        assert loading.choose_runtime(*asked) == chosen


def test_the_int8_check_refuses_drifting_scores_or_boxes():
    exact = np.array([[0, 0, 100, 100, 0.8, 0], [0, 0, 10, 10, 0.01, 0]])
    changes = ([1, 0, 1, 0, 0.02, 0], [0, 0, 0, 0, -0.1, 0], [9, 9, 0, 0, 0, 0])
    assert [agrees(exact, exact + change, 0.25) for change in changes] == [True, False, False]


def test_the_int8_check_pairs_sorted_candidates_by_class_and_place():
    rows = np.array([[0, 0, 10, 10, 0.9, 0], [0, 0, 10, 10, 0.8, 1], [50, 50, 60, 60, 0.7, 0]])
    assert (nearest(rows, rows[::-1] + np.array([1, 0, 1, 0, 0, 0]))[:, 4] == rows[:, 4]).all()


def test_a_training_folder_is_answered_with_its_weights(tmp_path):
    for name in ("best", "last"):
        (tmp_path / f"{name}.safetensors").touch()
    with pytest.raises(DetectorError, match=r"such as .*best\.safetensors"):
        weights.find_weights(str(tmp_path))
