import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.command import started
from tests.footage import traffic
from tests.servers import wait_until
from tests.servers.web_camera import WebCamera

RUN = Path(__file__).parents[3] / "run.py"


def line_with(process, text):
    return next(line for line in process.stderr if text in line)


def test_a_port_in_use_stops_everything(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [
            sys.executable,
            RUN,
            "run",
            "clip.mp4",
            "--out",
            "out",
            "--web",
            str(taken.getsockname()[1]),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines()), list(tmp_path.iterdir())) == (2, 1, [])
    assert "cannot listen" in done.stderr


def test_sighup_reloads_and_the_results_are_served_afterwards(tmp_path):
    config, out = tmp_path / "site.yaml", tmp_path / "out"
    with WebCamera(tmp_path) as camera:
        camera.draw = lambda time_s: traffic(2 * time_s)
        config.write_text(sources := f"sources: [{camera.url()}]\n")
        with started("run", "-c", config, "--out", out) as process:
            line_with(process, "is online")
            for lines, said in (("0,90,320", "old one keeps running"), ("0,90,320,90", "now follow")):
                config.write_text(f"{sources}lines:\n  gate: {lines}\n")
                process.send_signal(signal.SIGHUP)
                line_with(process, said)
            wait_until(lambda: '"crossing"' in (out / "events.jsonl").read_text())
            process.send_signal(signal.SIGTERM)
            assert (process.wait(), len(camera.requests)) == (0, 1)

    variables = {
        "SCENEWATCH_WEB_HOSTS": "proxy.example",
        "XDG_STATE_HOME": str(tmp_path),
        "HOME": str(tmp_path),
    }
    with started("serve", out, "--web", "0", **variables) as process:
        url, told = line_with(process, "console is at").split()[-1], line_with(process, "token")
        [token] = [path.read_text() for path in tmp_path.rglob("web-token") if str(path) in told]
        answer = httpx.get(
            f"{url}/api/events?rule=gate",
            headers={"authorization": f"Bearer {token}"},
            timeout=90,
            trust_env=False,
        )
        assert answer.json()["events"]
        process.send_signal(signal.SIGINT)
        assert token not in told + "".join(process.communicate()) and process.returncode == 0
