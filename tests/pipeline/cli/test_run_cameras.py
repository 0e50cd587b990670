import json
import signal

from tests.command import started
from tests.servers import wait_until
from tests.servers.web_camera import WebCamera


def test_sigterm_is_a_normal_stop_even_with_a_frozen_camera_and_verbose_logs_hold_no_password(tmp_path):
    out, password = tmp_path / "out", "hun@ter/2#"
    with WebCamera(tmp_path, ("admin", password)) as camera:
        url = camera.url(login="admin:${CAMERA_PASSWORD}")
        with started("run", url, "--out", out, "--video", "-v", CAMERA_PASSWORD=password) as process:
            wait_until(lambda: (out / "events.jsonl").exists() and (out / "events.jsonl").read_text())
            camera.frozen = True
            process.send_signal(signal.SIGTERM)
            printed = "".join(process.communicate())
    assert process.returncode == 0, printed
    assert "is online" in printed and "hun@" not in printed and "hun%40" not in printed
    assert json.loads((out / "summary.json").read_text())["sources"][0]["status"] == "ok"
