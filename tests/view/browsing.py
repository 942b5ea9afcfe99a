"""Driving the view in Chromium, for tests, benchmarks and the pictures in the docs."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NO_CHROMIUM = "needs Chromium on the PATH"
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


def open_view(page, url):
    page.goto(url)
    page.wait_for_selector("body[data-ready]")


def on_map(page, row, col):
    """Where the centre of a pixel is on the screen."""
    script = "async (point) => (await import('./map.js')).viewport.toScreen(point)"
    x, y = page.evaluate(script, [float(col) + 0.5, float(row) + 0.5])
    box = page.locator("#map").bounding_box()
    return box["x"] + x, box["y"] + y


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def drag_on_map(page, pixels):
    drag(page, [on_map(page, *pixel) for pixel in pixels])


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def add_class(page, name):
    page.get_by_label("Name of a new class").fill(name)
    press(page, "Add")
    page.locator("#classes [aria-current=true]").get_by_title(name, exact=True).wait_for()
