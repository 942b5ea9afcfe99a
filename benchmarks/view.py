"""The browser view, in Chromium."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import psutil

from benchmarks import _chem_peers, tissue_maps
from benchmarks.harness import Row, Skipped
from benchmarks.scanning import scratch
from ramanscout.scan.control import ScanControl
from ramanscout.scan.plan_file import amend, load_plan
from ramanscout.scan.running import run_scan
from ramanscout.view.server import serve_live
from ramanscout.virtual.process import virtual_process
from ramanscout.virtual.tissue import tissue_specimen
from tests.view import browsing

_TIME_CLICKS = """() => {
  window.delays = [];
  let clicked;
  addEventListener("pointerup", (event) => (clicked = event.timeStamp), true);
  const drawn = () => setTimeout(() => delays.push(performance.now() - clicked));
  new MutationObserver(() => requestAnimationFrame(drawn))
    .observe(document.querySelector("#raw"), { attributeFilter: ["data-pixel"] });
}"""


@contextmanager
def _page() -> Iterator:
    if not browsing.CHROMIUM:
        raise Skipped(browsing.NO_CHROMIUM)
    with browsing.chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        yield page


@contextmanager
def _viewing(page, path) -> Iterator[tuple[float, psutil.Process]]:
    """Gives the seconds from starting the command to the first image on screen."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "ramanscout", "view", path, "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            page.goto(json.loads(process.stdout.readline())["url"])
            page.wait_for_function("() => document.querySelector('#map').dataset.layer")
            page.evaluate("new Promise(requestAnimationFrame)")
            seconds = time.perf_counter() - began
            page.wait_for_selector("body[data-ready] #raw[data-pixel]")
            yield seconds, process
        finally:
            process.terminate()


def bench_large_map() -> Iterator[Row]:
    """138,000 x 1340 float32, in the disk cache; from the command's start, in an open browser."""
    specimen, shape = tissue_specimen(tissue_maps.TILE), tissue_maps.SHAPE
    with scratch() as folder, _page() as page:
        path, tile = folder / "map.npz", _chem_peers.raster(specimen).astype(np.float32)
        tissue_maps._write(path, specimen, tile, shape)
        with _viewing(page, path):
            pass  # compiles the kernels, if this is their first use
        with _viewing(page, path) as (seconds, process):
            page.evaluate(_TIME_CLICKS)
            for n, pixel in enumerate(np.random.default_rng(0).integers(0, shape, (40, 2))):
                page.mouse.click(*browsing.on_map(page, *pixel))
                page.wait_for_function("(n) => delays.length > n", arg=n)
            delays_ms, used_mb = page.evaluate("delays"), process.memory_info().rss / 1e6
        file_mb = path.stat().st_size / 1e6
    yield Row("First image", f"{seconds:.1f} s", target="3 s", met=seconds < 3)
    ours = f"median {np.median(delays_ms):.0f} ms, slowest {max(delays_ms):.0f} ms"
    yield Row("Click to drawn spectrum, 40 times", ours, "", "100 ms", max(delays_ms) < 100)
    ours = f"{used_mb:.0f} MB for a file of {file_mb:.0f} MB"
    yield Row("Memory", ours, "", "the cube stays on disk", used_mb < file_mb / 2)


def bench_watched_scan() -> Iterator[Row]:
    """400 points by scout at 50 ms in real time, with the page open on the same machine or not."""
    spans_s: dict[bool, list[float]] = {False: [], True: []}
    with scratch() as folder, _page() as page, virtual_process(folder, ["--real-time"]) as path:
        plan = amend(load_plan(path), exposure={"frame_s": 0.05}, budget={"dose_s": 20.0})
        plan = plan.model_copy(update={"shutter": None})
        for run, watched in enumerate([False, True, True, False]):
            with ExitStack() as stack:
                control = ScanControl()
                if watched:
                    page.goto(stack.enter_context(serve_live(control)))
                scan = run_scan(plan, folder / f"{run}.h5", control=control)
            if watched:
                page.wait_for_selector("#scan-state:has-text('Dose budget spent')", timeout=10_000)
                page.goto("about:blank")
            spans_s[watched].append(float(np.diff(scan.points["time_s"]).mean()))
    alone_s, watched_s = np.mean(spans_s[False]), np.mean(spans_s[True])
    slowdown = watched_s / alone_s - 1
    ours = f"{slowdown:+.1%} ({1e3 * watched_s:.2f} against {1e3 * alone_s:.2f} ms a point)"
    yield Row("Slowdown by an open view", ours, target="2%", met=slowdown < 0.02)
