"""Maps in Chromium, used as a person would."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from ramanscout.formats.images import read_image
from ramanscout.formats.regions import read_regions
from ramanscout.report.score_images import pc_colours
from ramanscout.report.style import colourise
from tests.view.browsing import add_class, drag, drag_on_map, on_map, open_view, press, tab

expect.set_options(timeout=120_000)


def colours_shown(page, shape):
    """The screen's colour at the centre of each pixel of the map."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    screen = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    first, last = on_map(page, 0, 0), on_map(page, shape[0] - 1, shape[1] - 1)
    xs, ys = (np.linspace(first[i], last[i], shape[1 - i]).astype(int) for i in (0, 1))
    return screen[np.ix_(ys, xs)]


def wait_for_layer(page, layer):
    expect(page.locator("#map")).to_have_attribute("data-layer", layer)


def longest_runs(labels, label, n_rows):
    """Strokes along the rows in which a class runs longest."""
    runs = []
    for row, line in enumerate(labels == label):
        edges = np.flatnonzero(np.diff(np.r_[0, line, 0])).reshape(-1, 2)
        runs += [(stop - start, [(row, start), (row, stop - 1)]) for start, stop in edges]
    return [stroke for _, stroke in sorted(runs)[-n_rows:]]


def test_paint_chondro_train_and_reload(page, serve, data, cli, tmp_path):
    path, truth = data / "maps/chondro.npz", np.load(data / "maps/chondro.npz")["labels"]
    open_view(page, serve(path, folder=tmp_path).url)
    tab(page, "Label")
    page.locator("#brush").fill("1")
    for label, name in enumerate(["matrix", "lacuna", "cell"]):
        add_class(page, name)
        for stroke in longest_runs(truth, label, 8):
            drag_on_map(page, stroke)
    tab(page, "Train")
    press(page, "Train")
    wait_for_layer(page, "classes")
    shown = colours_shown(page, truth.shape)
    assert (shown == colourise(truth)).all(axis=2).mean() > 0.7
    press(page, "Validate")
    expect(page.locator("#validation")).to_contain_text("Sensitivity")

    before = page.locator("aside").text_content()
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert page.locator("aside").text_content() == before
    assert (colours_shown(page, truth.shape) == shown).all()

    labels = tmp_path / "chondro.npz.labels.json"
    painted = read_regions(labels, truth.shape).labels
    assert (painted == truth)[painted >= 0].all()
    trained = cli("train", path, "--labels", labels, "--out", tmp_path / "m.h5", "--json")
    assert f"trained on {trained['n_training']} spectra" in before


def test_names_stay_text_from_painting_to_the_saved_table(page, serve, map_path, truth, tmp_path):
    path = shutil.copy(map_path, tmp_path / "<img src=x onerror=alert(1)>.npz")
    open_view(page, serve(path).url)
    expect(page.locator("h1")).to_have_text(path.name)
    tab(page, "Label")
    names = ["<script>alert(1)</script>", "=1+1", "plain"]
    for label, name in enumerate(names):
        add_class(page, name)
        press(page, "Outline")
        left, right = 8 * label + 0.5, 8 * label + 6.5
        drag_on_map(page, [(1.5, left), (1.5, right), (14.5, right), (14.5, left)])
    expect(page.locator("#classes .count")).to_have_text(["78"] * 3)
    tab(page, "Train")
    press(page, "Train")
    wait_for_layer(page, "classes")
    assert (colours_shown(page, truth.shape) == colourise(truth)).all(axis=2).mean() > 0.95
    expect(page.locator("#key")).to_contain_text(names[0])
    assert page.locator("body script, body img").count() == 0
    press(page, "Save class image")
    expect(page.locator("#model")).to_contain_text("-classes.csv")
    assert ",'=1+1," in (tmp_path / f"{path.name}-classes.csv").read_text()


def test_label_by_keyboard_and_by_cluster(page, view, map_path, truth):
    def shown():
        return int(page.locator("#raw").get_attribute("data-pixel"))

    def key(name):
        before = shown()
        page.keyboard.press(name)
        expect(page.locator("#raw")).not_to_have_attribute("data-pixel", str(before))
        return before

    def stored():
        labels = read_regions(f"{map_path}.labels.json", truth.shape).labels.ravel()
        return {pixel: labels[pixel] for pixel in np.flatnonzero(labels >= 0)}

    open_view(page, view.url)
    tab(page, "Label")
    add_class(page, "a")
    add_class(page, "b")
    press(page, "Rename a")
    page.keyboard.type("1st\n")
    expect(page.locator("#classes .grow")).to_have_text(["1st", "b"])
    press(page, "Suggest")
    wait_for_layer(page, "clusters")
    press(page, "Start stepping")
    expect(page.locator("#raw")).to_have_attribute("data-pixel", str(view("next_to_label")))
    first, skipped, third = key("1"), key("Space"), key("2")
    assert stored() == {first: 0, third: 1}
    key("Control+z")
    assert (shown(), stored()) == (third, {first: 0})
    assert view("next_to_label") != skipped
    page.get_by_label("Class of cluster 2").select_option("b")
    expect(page.locator("#classes .count").nth(1)).not_to_have_text("0")
    assert len({truth.flat[pixel] for pixel, label in stored().items() if label == 1}) == 1


def test_pan_zoom_spectra_bands_and_components(page, view, truth):
    open_view(page, view.url)
    expect(page.locator("#map")).to_have_attribute("aria-description", "Scale bar: 10 µm")
    page.mouse.move(*(held := on_map(page, 4, 5)))
    page.mouse.wheel(0, -400)
    expect(page.locator("#map")).to_have_attribute("aria-description", "Scale bar: 2 µm")
    assert on_map(page, 4, 5) == pytest.approx(held, abs=2)
    drag(page, [held, (held[0] + 90, held[1] + 40)])
    page.mouse.click(held[0] + 90, held[1] + 40)
    expect(page.locator("#spectrum-title")).to_contain_text("Spectrum 101 · row 4, column 5")
    press(page, "Fit")

    box = page.locator("#processed").bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    drag(page, [middle - (40, 0), middle + np.array([40, 0])])
    wait_for_layer(page, "band")
    assert np.mean((colours_shown(page, truth.shape)[..., 1] > 150) == (truth == 1)) > 0.97

    press(page, "Find components")
    expect(page.locator("#key")).to_contain_text("PC 1 high")
    for colour in pc_colours(0):
        coloured = (colours_shown(page, truth.shape) == ImageColor.getrgb(colour)).all(axis=2)
        assert coloured.mean() == pytest.approx(0.25, abs=0.02)


def test_a_mirrored_image_is_aligned_by_clicks(page, view, truth, tmp_path):
    stain = np.pad(colourise(truth)[:, ::-1].repeat(10, 0).repeat(10, 1), [(60, 0), (0, 0), (0, 0)])
    Image.fromarray(stain).save(tmp_path / "stain.png")
    open_view(page, view.url)
    page.locator("#image-file").set_input_files(tmp_path / "stain.png")
    press(page, "Align")
    pane = page.locator("#underlay").bounding_box()
    scale = (min(pane["width"], pane["height"]) - 20) / 240
    for row, col in [(2, 2), (3, 20), (15, 10)]:
        x, y = 120 - 10 * (col + 0.5), 10 * (row + 0.5) - 60
        page.mouse.click(
            pane["x"] + pane["width"] / 2 + scale * x, pane["y"] + pane["height"] / 2 + scale * y
        )
        page.mouse.click(*on_map(page, row, col))
    expect(page.locator("#underlay-state")).to_contain_text("3 pairs")
    press(page, "Done")
    page.get_by_label("Opacity of the map").fill("0")
    apart = np.abs(colours_shown(page, truth.shape) - colourise(truth).astype(int)).max(axis=2)
    assert np.mean(apart < 30) > 0.95

    view("suggest", n_clusters=3)
    view("adopt_clusters", names=dict(enumerate("abc")))
    view("train", kind="pca-lda")
    aligned = read_image(view("save_class_image")[-1])
    step = len(aligned) // len(truth)
    assert np.mean(aligned[step // 2 :: step, step // 2 :: step] == colourise(truth)) > 0.95
