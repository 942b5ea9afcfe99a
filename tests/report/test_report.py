import base64
import csv
import io
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats.model_file import save_model
from ramanscout.formats.scan_file import open_scan
from ramanscout.report import history, page
from ramanscout.report.html import build_report, write_report
from ramanscout.report.scan_report import scan_report
from ramanscout.scan.events import StopReason
from ramanscout.scan.running import run_scan
from ramanscout.virtual.launch import plan_for
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.stage import Staged
from ramanscout.virtual.training import particle_model

HOSTILE = ("<script>alert(1)</script>", "=1+1", r"$\frac{$ & _")
SHAPE = (32, 40)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


@pytest.fixture(scope="module")
def model():
    return replace(particle_model(), class_names=HOSTILE)


@pytest.fixture(scope="module")
def scan(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("scan")
    save_model(model, folder / "model.h5")
    staged = Staged(particle_specimen(SHAPE), SHAPE, (1.2, 1.2), 0.5, 785.0)
    np.save(folder / "truth.npy", staged.specimen.labels)
    with VirtualMicroscope(staged.specimen, um_per_volt=staged.um_per_volt) as microscope:
        tables = {
            "field": {"truth": folder / "truth.npy"},
            "classifier": {"model": folder / "model.h5"},
            "sampling": {"sampler": "halton", "until": "20%"},
        }
        run_scan(plan_for(staged, microscope.settings, folder, **tables), folder / "a&'b.h5")
    return open_scan(folder / "a&'b.h5")


@pytest.fixture(scope="module")
def written(scan):
    folder = scan.path.parent
    report = write_report(
        scan.path, folder / "a.html", tables=folder / "tables", video=folder / "a.gif"
    )
    return report, Page((folder / "a.html").read_text(encoding="utf-8")), folder


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are laid out but not rendered, which is most of a report's time."""
    monkeypatch.setattr(page, "png_bytes", lambda figure: b"")


def titles(report):
    return {picture.title for section in report.sections for picture in section.pictures}


def test_the_page_is_self_contained(written):
    report, parsed, _ = written
    assert all(
        url.startswith(("data:", "#")) for url in parsed.values("src") + parsed.values("href")
    )
    assert len(parsed.values("src")) == len(titles(report)) > 10
    assert [section.title for section in report.sections] == [
        "Area fractions", "Maps", "Accuracy", "Particles", "Classifier", "Quality", "Dose",
        "Calibration", "Settings", "Versions",
    ]  # fmt: skip


def test_hostile_names_stay_text(written):
    _, parsed, folder = written
    assert "script" not in {tag for tag, _ in parsed.tags}
    assert all(name in parsed.text for name in (*HOSTILE, "a&'b.h5"))
    for path in (folder / "tables").iterdir():
        cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8"))) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    assert "'=1+1" in (folder / "tables/area_fractions.csv").read_text("utf-8")


def test_tables_hold_the_scans_figures_in_the_page_and_as_files(written, scan):
    report, parsed, folder = written
    fractions = [row[1:4] for row in report.tables["area_fractions"].rows]
    np.testing.assert_array_equal(fractions, scan.outcome.area_fractions)
    assert len(report.tables["points"].rows) == len(scan.points)
    links = {a["download"]: a["href"] for _, a in parsed.tags if "download" in a}
    assert set(links) == {path.name for path in (folder / "tables").iterdir()}
    for name, url in links.items():
        assert base64.b64decode(url.partition(",")[2]) == (folder / "tables" / name).read_bytes()


def test_the_video_fills_with_points(written):
    with Image.open(written[2] / "a.gif") as video:
        dark = []
        for frame in (0, video.n_frames // 2, video.n_frames - 1):
            video.seek(frame)
            dark.append(np.mean(np.array(video.convert("L"))[30:, :384] < 40))
    assert dark[0] > dark[1] > dark[2] == pytest.approx(0.8, abs=0.02)


def test_the_last_moment_is_the_scans_own_map(scan):
    moments = history.moments(scan)
    assert np.all(np.diff([moment.n_measured for moment in moments]) > 0)
    assert history.share_wrong(moments[-1].reconstruction, scan.truth) == scan.true_error


@pytest.mark.usefixtures("undrawn")
def test_a_real_scan_past_its_stop_shows_what_changed(scan):
    plan = scan.setup.plan
    sampling = plan.sampling.model_copy(update={"target_error": 0.2, "until": None})
    setup = replace(scan.setup, truth=None, plan=plan.model_copy(update={"sampling": sampling}))
    estimates = np.array([[50, 0.3, 0.1, 0.6], [150, 0.1, 0.0, 0.19]])
    report = scan_report(replace(scan, setup=setup, estimates=estimates))
    assert "Past the stop" in titles(report)
    assert not any("Errors of" in title for title in titles(report))


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("n_points", [0, 1, 40])
def test_a_scan_that_was_killed(scan, n_points):
    spectra = replace(scan.spectra, block=scan.spectra.block[:n_points])
    killed = replace(
        scan, points=scan.points[:n_points], spectra=spectra, reason=StopReason.OPEN,
        estimates=np.empty((0, 4)), stored_outcome=None,
    )  # fmt: skip
    assert "resume" in Page(scan_report(killed).html()).text


@pytest.mark.usefixtures("undrawn")
def test_a_survey_shows_its_spectra(tmp_path):
    staged = Staged(particle_specimen(SHAPE), SHAPE, (1.2, 1.2), 0.5, 785.0)
    with VirtualMicroscope(staged.specimen, um_per_volt=staged.um_per_volt) as microscope:
        plan = plan_for(staged, microscope.settings, tmp_path, survey={"points": 5, "frames": 2})
        run_scan(plan, tmp_path / "a.h5")
    report = build_report(tmp_path / "a.h5")
    assert (titles(report), len(report.tables["points"].rows)) == ({"Spectra"}, 5)


@pytest.mark.usefixtures("undrawn")
def test_a_notebook_gets_a_frame_that_runs_nothing(scan):
    ((tag, attrs),) = Page(scan._repr_html_()).tags
    assert (tag, attrs["sandbox"]) == ("iframe", "allow-downloads")
    assert HOSTILE[0] in Page(attrs["srcdoc"]).text


@pytest.fixture
def map_path(tmp_path, model):
    labels = np.zeros((12, 16), int)
    labels[2:6, 2:6], labels[8:10, 9:13] = 1, 2
    cube = np.zeros((*labels.shape, len(model.axis)))
    cube[..., model.bands] = model.class_counts[labels]
    cube += np.random.default_rng(0).normal(0, 1, cube.shape) * np.sqrt(cube.clip(1))
    cube[0, 0] = np.nan
    np.savez(tmp_path / "map.npz", spectra=cube, axis=model.axis, pixel_size_um=2.0)
    return tmp_path / "map.npz"


@pytest.mark.usefixtures("undrawn")
def test_a_classified_map(map_path, model):
    report = build_report(map_path, model=model)
    fractions = report.tables["area_fractions"].rows
    assert [row[1] * 191 for row in fractions] == pytest.approx([167, 16, 8, 0])
    assert [row[1] for row in report.tables["particle_sizes"].rows] == [1, 1]
    assert [row[4] for row in report.tables["particles"].rows] == [64, 32]
    assert ("Not finite: left out", 1, 1 / 192) in report.tables["quality"].rows
    assert {"Classes", "Score images overlaid", "Loadings"} <= titles(report)


@pytest.mark.usefixtures("undrawn")
def test_spectra_without_a_grid_or_a_model(tmp_path, map_path, model):
    np.savez(tmp_path / "few.npz", spectra=np.load(map_path)["spectra"][3, 1:4], axis=model.axis)
    counts = build_report(tmp_path / "few.npz", model=model).tables["classes"].rows
    assert [row[1] for row in counts] == [1, 2, 0, 0, 0]
    assert titles(build_report(tmp_path / "few.npz")) == {"Spectra"}
    assert "Components" in titles(build_report(map_path))


def test_wrong_requests_write_nothing(scan, model, tmp_path):
    for out, options, cause in [
        (scan.path, {}, "never overwritten"),
        (tmp_path / "a.pdf", {}, r"\.html"),
        (tmp_path / "a.html", {"video": tmp_path / "a.mp4"}, r"\.gif"),
        (tmp_path / "a.html", {"model": model}, "its own model"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_report(scan.path, out, **options)
    assert not list(tmp_path.iterdir())


def test_the_commands_on_a_scan(cli, scan, tmp_path):
    result = cli("report", shutil.copy(scan.path, tmp_path / "a.h5"), "--json")
    assert result["report"] == str(tmp_path / "a.html")
    assert result["area_fractions"][1]["class"] == "=1+1"
    assert "area of =1+1" in cli("info", scan.path)
    cli("export", scan.path, "--out", tmp_path / "a.png")
    assert Image.open(tmp_path / "a.png").size == SHAPE[::-1]


def test_in_a_browser_it_loads_nothing_and_fits_the_paper(written):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    url, requests = (written[2] / "a.html").as_uri(), []
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=chromium).new_page()
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(url)
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        tab.emulate_media(media="print")
        tab.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
        assert tab.evaluate("document.documentElement.scrollWidth") <= 688
    assert [request for request in requests if not request.startswith("data:")] == [url]
