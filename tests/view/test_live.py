"""A virtual scan, watched and steered in Chromium."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playwright.sync_api import expect

from ramanscout.formats.model_file import save_model
from ramanscout.scan.control import ScanControl
from ramanscout.scan.events import StopReason
from ramanscout.scan.running import run_scan
from ramanscout.view.server import serve_live
from ramanscout.virtual.launch import plan_for
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.stage import Staged
from ramanscout.virtual.training import particle_model
from tests.view.browsing import drag_on_map, on_map, press, tab

SHAPE = (64, 64)
expect.set_options(timeout=120_000)


class Running:
    """A scan that dawdles, until it is hurried, so that there is time to steer it."""

    def __init__(self, pool, microscope, plan, path):
        self.microscope, self.control, self.hurried = microscope, ScanControl(), threading.Event()
        self.begin = lambda: pool.submit(
            run_scan, plan, path, control=self.control, listeners=[self._dawdle]
        )

    def _dawdle(self, _):
        self.hurried.wait(0.03)

    def wait_for_more_points(self, n):
        wanted, deadline = len(self.microscope.exposures) + n, time.monotonic() + 120
        while len(self.microscope.exposures) < wanted:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def start(tmp_path):
    staged = Staged(particle_specimen(SHAPE), SHAPE, (1.2, 1.2), 0.5, 785.0)
    started = []

    def make(**tables):
        plan = plan_for(staged, microscope.settings, tmp_path, **tables)
        started.append(Running(pool, microscope, plan, tmp_path / "scan.h5"))
        return started[-1]

    with (
        VirtualMicroscope(staged.specimen, um_per_volt=staged.um_per_volt) as microscope,
        ThreadPoolExecutor(1) as pool,
    ):
        yield make
        for running in started:
            running.control.stop()


def n_shown(page):
    return int(page.locator("#scan-figures").get_attribute("data-measured"))


def test_watch_pause_refine_reload_and_stop(page, start, tmp_path):
    save_model(model := particle_model(), tmp_path / "model.h5")
    scan = start(classifier={"model": "model.h5"}, sampling={"sampler": "halton", "until": "95%"})
    with serve_live(scan.control) as url:
        page.goto(url)
        expect(page.locator("#busy")).to_contain_text("Waiting for the scan")
        result = scan.begin()
        expect(page.locator("#scan-state")).to_have_text("Scanning")
        expect(page.locator("#spectrum-title")).to_contain_text("Latest spectrum")
        expect(page.locator("#key")).to_contain_text(model.class_names[0])
        expect(page.locator("#key")).to_contain_text("the rest is inferred")
        figures = page.locator("#scan-figures")
        expect(figures).not_to_have_attribute("data-measured", str(n_shown(page)))

        press(page, "Pause")
        expect(page.locator("#scan-state")).to_have_text("Paused")
        while not scan.control.snapshot().paused:
            time.sleep(0.02)
        page.reload()
        expect(page.locator("#scan-state")).to_have_text("Paused")
        page.mouse.click(*on_map(page, 30, 30))
        expect(page.locator("#processed")).to_be_visible()
        n_at_pause = len(scan.microscope.exposures)
        press(page, "Refine a region")
        drag_on_map(page, [(9.5, 39.5), (9.5, 45.5), (15.5, 45.5), (15.5, 39.5)])
        expect(page.locator("#region")).to_contain_text("pixels to go")
        assert len(scan.microscope.exposures) == n_at_pause

        press(page, "Go on")
        expect(page.locator("#region")).to_be_hidden()
        page.goto("about:blank")
        scan.wait_for_more_points(50)  # more than the region holds, whatever the page last showed
        page.goto(url)
        press(page, "Stop")
        press(page, "Really stop?")
        expect(page.locator("#scan-state")).to_have_text("Stopped by the operator")
        page.wait_for_selector("body[data-ready]")
        ended = result.result()
        assert ended.reason == StopReason.STOPPED
        assert ended.measured[10:16, 40:46].all()
        assert n_shown(page) == ended.n_measured < 0.9 * np.prod(SHAPE)
        expect(page.locator("#resume")).to_contain_text("ramanscout resume")


def test_a_survey_can_be_labelled_as_soon_as_it_ends(page, start):
    scan = start(sampling={"until": "5%"})
    with serve_live(scan.control) as url:
        result = scan.begin()
        page.goto(url)
        expect(page.locator("#map")).to_have_attribute("data-layer", "points")
        scan.hurried.set()
        page.wait_for_selector("body[data-ready]")
        tab(page, "Label")
        press(page, "Suggest")
        press(page, "Make each a class")
        expect(page.locator("#classes .item")).to_have_count(4)
        n_labelled = sum(map(int, page.locator("#classes .count").all_text_contents()))
        assert 0.5 < n_labelled / result.result().n_measured <= 1
