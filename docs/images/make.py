"""Make the pictures in this folder from the real view: ``python -m docs.images.make``."""

import io
import queue
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.feature import peak_local_max

from benchmarks._chem_peers import raster
from ramanscout.formats.grids import raster_pixels
from ramanscout.formats.numpy_files import write_npz
from ramanscout.mapping.cohort import MapFile
from ramanscout.scan import reporter
from ramanscout.scan.control import ScanControl
from ramanscout.scan.events import PointMeasured
from ramanscout.scan.running import run_scan
from ramanscout.spectra.dataset import Spectra
from ramanscout.view.server import serve_file, serve_live
from ramanscout.view.workspace import Workspace
from ramanscout.virtual.process import virtual_process
from ramanscout.virtual.tissue import tissue_specimen
from tests.view import browsing

HERE = Path(__file__).parent.resolve()
FRAME_POINTS = {*np.geomspace(70, 700, 18).astype(int).tolist(), *range(800, 4000, 100)}


def screenshot(page) -> Image.Image:
    page.wait_for_timeout(300)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def labelled_tissue(browser) -> None:
    specimen = tissue_specimen(shape := (90, 190))
    data = Spectra(raster(specimen), specimen.axis, shape=shape, pixels=raster_pixels(shape))
    size = specimen.pixel_um, specimen.pixel_um
    write_npz(path := Path("simulated-tissue.npz"), replace(data, pixel_size_um=size))
    page = browser.new_page(viewport={"width": 1280, "height": 750})
    page.set_default_timeout(300_000)
    with serve_file(Workspace(MapFile(path)), browser=False) as url:
        browsing.open_view(page, url)
        browsing.tab(page, "Label")
        page.locator("#brush").fill("5")
        for label, name in enumerate(specimen.class_names):
            browsing.add_class(page, name)
            depth = distance_transform_edt(np.pad(specimen.labels == label, 1))[1:-1, 1:-1]
            for row, col in peak_local_max(depth, 14, 3, exclude_border=False, num_peaks=7):
                reach = depth[row, col] - 2
                browsing.drag_on_map(page, [(row, col - reach), (row, col + reach)])
        browsing.tab(page, "Train")
        browsing.press(page, "Train")
        page.wait_for_selector("#map[data-layer=classes]")
        browsing.press(page, "Validate")
        page.wait_for_selector("#validation table")
        page.mouse.click(*browsing.on_map(page, 20, 120))
        screenshot(page).quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            HERE / "view.png", optimize=True
        )


def scan_forming(browser) -> None:
    """The scan waits for each frame to be taken, and its snapshots are not rationed."""
    control, due, frames = ScanControl(), queue.Queue(), []
    taken = threading.Semaphore(0)

    def hold(event) -> None:
        if isinstance(event, PointMeasured) and event.index + 1 in FRAME_POINTS:
            control.snapshot()
        elif isinstance(event, PointMeasured) and event.index in FRAME_POINTS:
            due.put(control.snapshot().progress.n_measured)
            taken.acquire(timeout=120)

    page = browser.new_page(viewport={"width": 1060, "height": 770})
    page.set_default_timeout(100_000)
    with (
        patch.object(reporter, "_SNAPSHOT_TIME_SHARE", np.inf),
        virtual_process(Path("virtual")) as plan,
        serve_live(control) as url,
        ThreadPoolExecutor(1) as pool,
        ExitStack() as stack,
    ):
        scan = pool.submit(run_scan, plan, "scan.h5", control=control, listeners=[hold])
        scan.add_done_callback(lambda _: due.put(None))
        page.goto(url)
        stack.callback(control.stop)
        for n_measured in iter(due.get, None):
            print(f"Frame at {n_measured} pixels", flush=True)
            page.wait_for_selector(f"#scan-figures[data-measured='{n_measured}']")
            frames.append(screenshot(page))
            taken.release()
        scan.result()
        page.wait_for_selector("body[data-ready] #busy:empty", state="attached")
        frames.append(screenshot(page))
    both = Image.fromarray(np.vstack([frames[-2], frames[-1]]))
    palette = both.quantize(160, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations_ms = [300] * len(rest) + [3000]
    first.save(HERE / "scan.gif", save_all=True, append_images=rest, duration=durations_ms, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), browsing.chromium() as chromium:
        labelled_tissue(chromium)
        scan_forming(chromium)
