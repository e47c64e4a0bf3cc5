import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from live import START_LIMIT, operating, started
from worlds import floor_with
from xnavdp.perception.grid import OBSTACLE
from xnavdp.view.page import strips
from xnavdp.view.server import start_server

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-quic", "--disable-background-networking", "--enable-unsafe-swiftshader"]
DIAL = """address => new Promise(answer => Object.assign(new WebSocket(address, "viser-v0"), {
    onopen: () => answer("connected"), onerror: () => answer("refused")}))"""


def count(picture, colour):
    return (np.abs(np.asarray(picture.convert("RGB"), int) - colour).max(axis=-1) < 45).sum()


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_a_click_sets_the_goal_and_the_button_stops_the_robot(tmp_path):
    # Slow, so that the robot is still under way however long screenshots take.
    command = ["xnavdp", "up", "dingo", "rviz:=false", "max_speed:=0.08"]
    with started(*command), operating("sim") as operator, sync_playwright() as playwright:
        operator.until_ready()
        operator.until(lambda: operator.says("viewer"), START_LIMIT)
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1100, "height": 650})
        address = operator.says("viewer").removeprefix("serving ")
        assert page.evaluate(DIAL, address.replace("http", "ws")) == "refused", "from another page"
        page.goto(address)
        stop = page.get_by_role("button", name="Stop")
        stop.wait_for(timeout=60_000)

        canvas = page.locator("canvas").first.bounding_box()

        def screen():
            return Image.open(io.BytesIO(page.screenshot(path=tmp_path / "view.png", clip=canvas)))

        operator.until(lambda: count(screen(), (160, 112, 72)) > 1500, 60)  # furniture
        page.mouse.click(canvas["x"] + canvas["width"] / 2, canvas["y"] + canvas["height"] / 2)
        operator.until(lambda: operator.outcome == "active")
        goal = [float(operator.statuses[-1][axis]) for axis in "xy"]
        assert goal == pytest.approx([3.5, 0], abs=0.1)  # where the view is centred

        operator.until(lambda: count(screen(), (24, 96, 200)) > 150, 60)  # the plan
        stop.dispatch_event("click")
        assert operator.until_ended() == "cancelled"
        assert operator.statuses[-1]["reason"] == "stopped by the operator"


def test_the_memory_is_drawn_where_it_lies():
    (strip,) = strips(floor_with((1.0, 2.0), (-0.5, -0.45)), OBSTACLE)
    assert strip == pytest.approx(np.array([(1, -0.5), (2, -0.5), (2, -0.45), (1, -0.45)]))


def test_only_the_views_own_page_may_connect():
    server = start_server(0)
    try:
        own = f"127.0.0.1:{server.get_port()}"
        with connect(f"ws://{own}", origin=f"http://{own}", subprotocols=["viser-v0"]) as socket:
            assert socket.response.status_code == 101
        for origin in ("https://example.org", "http://127.0.0.1:1", "null"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(f"ws://{own}", origin=origin, subprotocols=["viser-v0"])
    finally:
        server.stop()
