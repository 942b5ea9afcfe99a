"""The faults that users of other readers report, each on a file made here."""

import numpy as np
import pytest

from ramanscout.formats.exports import export
from ramanscout.formats.grids import overview_on_grid
from ramanscout.formats.reading import read, to_raman_shift
from tests.formats import writers

ROWS, COLS, BANDS = 3, 4, 16
CUBE = np.random.default_rng(785).integers(0, 5000, (ROWS, COLS, BANDS)).astype(np.float32)
AXIS = np.linspace(1800, 300, BANDS)
BY_ROW = np.indices((ROWS, COLS)).reshape(2, -1).T
ORDERS = {
    "by row": BY_ROW,
    "by column, as StreamLine": BY_ROW[np.lexsort(BY_ROW.T)],
    "serpentine": np.array([(r, COLS - 1 - c if r % 2 else c) for r, c in BY_ROW]),
    "backwards": BY_ROW[::-1],
}
AREA = (0, 100, -50, 2.5, 4, COLS, ROWS)


def stage(pixels):
    return pixels[:, ::-1] * (2.5, 4) + (100, -50)


def as_wdf(path, pixels, xy=None, **options):
    xy = stage(pixels) if xy is None else xy
    return writers.wdf(path / "map.wdf", CUBE[tuple(pixels.T)], xy, **({"area": AREA} | options))


def as_renishaw_text(path, pixels, xy=None):
    lines = ["#X\t\t#Y\t\t#Wave\t\t#Intensity"] + [
        f"{x}\t{y}\t{shift}\t{count}"
        for (x, y), counts in zip(
            stage(pixels) if xy is None else xy, CUBE[tuple(pixels.T)], strict=True
        )
        for shift, count in zip(AXIS, counts, strict=True)
    ]
    (path / "map.txt").write_text("\n".join(lines))
    return path / "map.txt"


def as_horiba_text(path, pixels, xy=None):
    table = np.column_stack([stage(pixels) if xy is None else xy, CUBE[tuple(pixels.T)]])
    header = "\t\t" + "\t".join(map(str, AXIS))
    np.savetxt(path / "map.txt", table, "%.4f", "\t", header=header, comments="")
    return path / "map.txt"


any_format = pytest.mark.parametrize("write", [as_wdf, as_renishaw_text, as_horiba_text])


def assert_holds(found, pixels):
    np.testing.assert_array_equal(found.pixels, pixels)
    np.testing.assert_array_equal(found.intensity, CUBE[tuple(pixels.T)])


@any_format
@pytest.mark.parametrize("order", ORDERS)
def test_spectra_are_placed_by_position_and_kept_in_order(tmp_path, write, order):
    found = read(write(tmp_path, ORDERS[order]))
    assert found.shape == (ROWS, COLS)
    assert found.pixel_size_um == pytest.approx((4, 2.5))
    assert_holds(found, ORDERS[order])


@any_format
def test_a_stage_that_reports_its_jitter_still_gives_the_grid(tmp_path, write):
    xy = stage(BY_ROW) + np.random.default_rng(0).uniform(-0.2, 0.2, BY_ROW.shape)
    assert_holds(read(write(tmp_path, BY_ROW, xy)), BY_ROW)


def test_a_map_planned_with_negative_steps_is_not_mirrored(tmp_path):
    area = (0, 107.5, -42, -2.5, -4, COLS, ROWS)
    assert_holds(read(as_wdf(tmp_path, BY_ROW[::-1], area=area)), BY_ROW[::-1])


def test_an_interrupted_map_keeps_its_plan_and_invents_nothing(tmp_path):
    found = read(as_wdf(tmp_path, BY_ROW[:6], planned=12))
    assert found.shape == (ROWS, COLS)
    assert_holds(found, BY_ROW[:6])
    assert_holds(read(as_renishaw_text(tmp_path, BY_ROW[:6])), BY_ROW[:6])


@pytest.mark.parametrize("by_row", [False, True])
def test_an_interrupted_witec_map_drops_the_lines_never_scanned(tmp_path, by_row):
    found = read(writers.wip(tmp_path / "map.wip", CUBE, n_valid=2, by_row=by_row))
    assert (found.shape, found.pixel_size_um) == ((ROWS, COLS), (3, 2))
    assert_holds(found, BY_ROW[: 2 * COLS])


@any_format
@pytest.mark.parametrize(
    ("pixels", "shape"), [(BY_ROW[:COLS], (1, COLS)), (BY_ROW[::COLS], (ROWS, 1))]
)
def test_a_map_of_one_line(tmp_path, write, pixels, shape):
    options = {"area": (*AREA[:5], *shape[::-1])} if write is as_wdf else {}
    found = read(write(tmp_path, pixels, **options))
    assert found.shape == shape
    assert_holds(found, pixels)


def test_a_slanted_line_is_one_row_not_a_diagonal(tmp_path):
    found = read(as_renishaw_text(tmp_path, BY_ROW[:4], np.outer(range(4), [3, 4])))
    assert (found.shape, found.pixel_size_um) == ((1, 4), (5, 5))


@any_format
def test_irregular_positions_are_kept_and_get_no_grid(tmp_path, write):
    xy = np.random.default_rng(1).uniform(0, 90, BY_ROW.shape).round(3)
    found = read(write(tmp_path, BY_ROW, xy))
    assert (found.shape, found.pixels) == (None, None)
    np.testing.assert_array_equal(found.positions_um, xy)


@any_format
def test_a_descending_axis_stays_with_its_counts(tmp_path, write):
    options = {"axis": AXIS} if write is as_wdf else {}
    found = read(write(tmp_path, BY_ROW, **options))
    np.testing.assert_array_equal(found.axis, AXIS)
    assert_holds(found, BY_ROW)


@pytest.mark.parametrize("write", [as_renishaw_text, as_horiba_text])
def test_decimal_commas(tmp_path, write):
    path = write(tmp_path, BY_ROW)
    path.write_text(path.read_text().replace(".", ","))
    found = read(path)
    assert_holds(found, BY_ROW)
    np.testing.assert_array_equal(found.positions_um, stage(BY_ROW))


@pytest.mark.parametrize("height", [1, 2])
def test_padded_spe_frames_follow_the_stride(tmp_path, height):
    frames = CUBE[:, :height]
    found = read(writers.spe3(tmp_path / "a.spe", [(frames, 0, 1)], 800 + AXIS, padding=24))
    np.testing.assert_array_equal(found.intensity, frames.reshape(-1, BANDS))


def test_the_spe_polynomial_starts_at_pixel_one(tmp_path):
    found = read(writers.spe2(tmp_path / "a.spe", CUBE[:, :1], terms=(800, 0.5, 0.001)))
    assert found.axis[[0, -1]] == pytest.approx([800.501, 808.256])
    assert found.axis_unit == "nm"


@pytest.mark.parametrize("suffix", [".npz", ".nxs", ".csv"])
def test_positions_survive_conversion_and_export(tmp_path, suffix):
    pixels = ORDERS["serpentine"][:-2]
    export(tmp_path / f"out{suffix}", to_raman_shift(read(as_wdf(tmp_path, pixels))))
    found = read(tmp_path / f"out{suffix}")
    assert_holds(found, pixels)
    np.testing.assert_array_equal(found.positions_um, stage(pixels))
    assert found.pixel_size_um == pytest.approx((4, 2.5))


@pytest.mark.parametrize("pixels", [BY_ROW, BY_ROW[COLS : 2 * COLS]], ids=["map", "line"])
def test_the_white_light_image_is_registered(tmp_path, pixels):
    # Ten camera pixels to the micrometre; the mark is at the stage position of row 1, column 2.
    image = np.zeros((300, 400, 3), np.uint8)
    image[130:150, 140:160] = 255
    area = AREA if len(pixels) > COLS else None
    found = read(as_wdf(tmp_path, pixels, area=area, picture=(image, (90, -60), (40, 30))))
    assert found.overview.extent_um == (90, 130, -60, -30)
    bright = np.argwhere(overview_on_grid(found, 10)[..., 0] > 128)
    centre = (bright.mean(axis=0) + 0.5) / 10
    assert centre == pytest.approx([1.5 if area else 0.5, 2.5], abs=0.06)
