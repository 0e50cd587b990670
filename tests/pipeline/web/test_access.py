import socket
from contextlib import closing

import pytest

from pipeline.errors import UsageError
from pipeline.web.access import Access, listen
from tests.pipeline.web.consoles import served

TOKEN = "a-token-of-twenty-two"


def test_a_port_alone_is_loopback_and_needs_no_token():
    with closing(listen("0")) as listener:
        assert (listener.socket.getsockname()[0], listener.access.token) == ("127.0.0.1", None)


@pytest.mark.parametrize("address", ["", "http://localhost:80", "70000", "localhost", "::1:80", "-1"])
def test_a_wrong_address_is_refused(address):
    with pytest.raises(UsageError, match="not an address"):
        listen(address)


@pytest.mark.parametrize("bound", ["0.0.0.0", "::", "192.0.2.7"])
def test_any_other_address_gets_a_token_that_is_kept_private(bound):
    access = Access.to(bound, bound)
    assert len(access.token) >= 32 and access.token not in repr(access)
    assert access.token_file.stat().st_mode & 0o777 == 0o600
    assert Access.to(bound, bound).token == access.token


def test_a_proxy_needs_a_token_too_and_a_weak_one_is_refused(monkeypatch):
    monkeypatch.setenv("SCENEWATCH_WEB_HOSTS", "Cameras.example")
    access = Access.to("127.0.0.1", "127.0.0.1")
    assert access.token and access.allows_host("cameras.example")
    monkeypatch.setenv("SCENEWATCH_WEB_TOKEN", "short")
    with pytest.raises(UsageError, match="16 to 512"):
        Access.to("127.0.0.1", "127.0.0.1")


@pytest.mark.parametrize(
    ("host", "on_loopback", "in_public"),
    [
        ("localhost:8080", True, True),
        ("[::1]:8080", True, True),
        ("192.0.2.7:8080", False, True),
        (f"{socket.gethostname()}.local", False, True),
        ("other.example", False, False),
        ("127.0.0.1.other.example", False, False),
        ("localhost@other.example", False, False),
        ("", False, False),
    ],
)
def test_which_hosts_are_foreign(host, on_loopback, in_public):
    allowed = [Access.to(bound, bound).allows_host(host) for bound in ("127.0.0.1", "0.0.0.0")]
    assert allowed == [on_loopback, in_public]


def test_foreign_hosts_cross_site_writes_and_large_bodies_are_refused(results):
    with served(results) as client:
        assert client.get("/api/sources", headers={"host": "other.example"}).status_code == 403
        for headers, status in [
            ({"origin": "http://other.example"}, 403),
            ({"origin": "http://127.0.0.1:1"}, 403),
            ({"origin": "null"}, 403),
            ({"sec-fetch-site": "same-site"}, 403),
            ({"origin": str(client.base_url)}, 204),
        ]:
            assert client.post("/api/login", json={"token": ""}, headers=headers).status_code == status
        assert client.post("/api/grid", content=b" " * 2_000_001).status_code == 413
        assert client.post("/api/grid", content=iter([b"[]"])).status_code == 413
        assert client.post("/api/login", content=b" " * 4001).status_code == 413
        assert "default-src 'self'" in client.get("/").headers["content-security-policy"]


def test_with_a_token_every_route_but_three_needs_it(results, monkeypatch):
    monkeypatch.setenv("SCENEWATCH_WEB_TOKEN", TOKEN)
    with served(results) as client:
        routes = client.get("/openapi.json", headers={"authorization": f"Bearer {TOKEN}"}).json()["paths"]
        wrong = {"authorization": f"Bearer {TOKEN}x"}
        unguarded = {
            path
            for path, methods in (
                routes | {"/": ["get"], "/login": ["get"], "/openapi.json": ["get"]}
            ).items()
            for method in methods
            if client.request(method, path, headers=wrong).status_code != 401
        }
        assert unguarded == {"/healthz", "/login", "/api/login"}
        assert client.post("/api/login", json={"token": "wrong"}).status_code == 401
        cookie = client.post("/api/login", json={"token": TOKEN}).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
        assert client.get("/files/north.mp4").status_code == 200


def test_only_the_results_own_media_is_served(results, tmp_path):
    (tmp_path / "outside.jpg").write_bytes(b"private")
    (results / "holiday.jpg").write_bytes(b"private")
    (results / "media/link.jpg").symlink_to(tmp_path / "outside.jpg")
    paths = ["%2e%2e/outside.jpg", f"{tmp_path}/outside.jpg", "media/link.jpg", "holiday.jpg", "events.db"]
    with served(results) as client:
        assert {client.get(f"/files/{path}").status_code for path in [*paths, "", "media", "%00.jpg"]} == {
            404
        }
        part = client.get("/files/north.mp4", headers={"range": "bytes=4-7"})
        assert (part.status_code, part.content) == (206, b"ftyp")
