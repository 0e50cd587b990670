"""The console in real Chromium."""

import re
import shutil

import pytest

from pipeline.config.loading import load_settings
from tests.footage import traffic
from tests.pipeline.web.consoles import running, served
from tests.servers import unavailable
from tests.servers.web_camera import WebCamera

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)):
        unavailable("needs chromium on PATH")
    expect.set_options(timeout=90_000)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """It fails the test on a script's error, a breach of the page's policy, or a request to another host."""
    faults = []
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert faults == []


def test_draw_a_line_see_the_count_rise_and_open_the_event(page, tmp_path):
    with WebCamera(tmp_path) as camera:
        camera.draw = lambda time_s: traffic(2 * time_s)
        (config := tmp_path / "site.yaml").write_text(
            "# Ours.\nout: out\nevidence: {snapshots: [crossing]}\n"
            f"sources:\n- name: north\n  input: {camera.url()}\n"
        )
        with running(config) as client:
            page.goto(str(client.base_url))
            expect(page.locator(".tile canvas")).to_be_visible()
            page.get_by_label("Draw on north").click()
            page.get_by_role("button", name="Add line").click()
            box = page.locator(".stage").bounding_box()
            page.mouse.move(box["x"] + 5, box["y"] + box["height"] / 2)
            page.mouse.down()
            page.mouse.move(box["x"] + box["width"] - 5, box["y"] + box["height"] / 2)
            page.mouse.up()
            page.keyboard.type(MARKUP)
            page.get_by_label("Name for down").fill("inbound")
            page.get_by_role("button", name="Save").click()
            page.get_by_role("link", name="Watch it count").click()
            expect(page.get_by_role("group", name=MARKUP)).to_contain_text(re.compile(r"[1-9]\d* inbound"))
            page.get_by_role("button", name=f"Car crossed {MARKUP}, inbound").last.click()
            expect(page.get_by_role("dialog").get_by_role("img")).to_have_js_property("naturalWidth", 320)
        expect(page.get_by_role("alert", include_hidden=True)).to_contain_text("does not answer")
    assert config.read_text().startswith("# Ours.\n")
    assert load_settings(config).sources[0].lines[MARKUP].directions == {"down": "inbound"}


def test_signing_in_drawing_and_reviewing_from_the_keyboard(page, results, monkeypatch):
    def tab_to(locator):
        locator.wait_for()
        for _ in range(60):
            if locator.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {locator}")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    monkeypatch.setenv("SCENEWATCH_WEB_TOKEN", "a-token-of-twenty-two")
    with served(results) as client:
        page.goto(f"{client.base_url}/#/draw")
        tab_to(page.get_by_label("Token"))
        page.keyboard.type("a-token-of-twenty-two\n")
        tab_to(page.get_by_role("button", name="Add zone"))
        press("Enter", "Shift+ArrowRight", "Tab", "ArrowDown", "+", "Delete", "Control+z", "Control+s")
        expect(page.get_by_text("scenewatch replay")).to_be_visible()
        zone = load_settings(results / "rules.yaml").zones["zone 1"]
        assert [(round(x), round(y)) for x, y in zone.pixels((320, 180))[:3]] == [
            (113, 138),
            (161, 137),
            (209, 135),
        ]

        tab_to(page.get_by_role("link", name="Review"))
        press("Enter")
        tab_to(page.get_by_label("Type"))
        page.keyboard.type("Cross")
        expect(page.locator(".results tbody tr")).to_have_count(3)
        expect(page.locator(".charts svg").first).to_be_visible()
        tab_to(page.get_by_role("button", name="Truck crossed <b>gate, up"))
        press("Enter", "ArrowRight")
        expect(page.get_by_role("dialog")).to_contain_text("Car crossed <b>gate, down")
        tab_to(page.get_by_role("button", name="Annotated video"))
        press("Enter")
        expect(page.locator("video")).to_have_js_property("videoWidth", 320)
        press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_serve_says_why_a_running_camera_has_no_live_picture(page, tmp_path):
    out = tmp_path / "out"
    with WebCamera(tmp_path) as camera, running(sources=[camera.url()], out=out), served(out) as client:
        page.goto(str(client.base_url))
        expect(page.locator(".tile .badges")).to_contain_text("Online")
        expect(page.locator(".tile .cover")).to_contain_text("start the run with --web")
