"""Real files, against what independent readers found in them."""

import csv

import numpy as np
import pytest
from scipy.stats import spearmanr

from ramanscout.errors import InputError
from ramanscout.formats.band_images import band_image
from ramanscout.formats.grids import overview_on_grid
from ramanscout.formats.reading import read


def expectations(data):
    with (data / "files/EXPECTED.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_every_file_agrees_with_its_independent_reader(data, subtests):
    for row in expectations(data):
        with subtests.test(row["file"]):
            found = read(data / "files" / row["file"])
            assert found.intensity.shape == (int(row["spectra"]), int(row["bands"]))
            grid = tuple(map(int, row["grid"].split("x"))) if "x" in row["grid"] else None
            assert found.shape == grid
            ends = float(row["axis_first"]), float(row["axis_last"])
            assert found.axis[[0, -1]] == pytest.approx(ends, rel=2e-6)
            assert found.axis_unit == row["axis_unit"].replace("arbitrary", "pixel")
            first_sum = found.intensity[0].sum(dtype=float)
            assert first_sum == pytest.approx(float(row["first_spectrum_sum"]), rel=1e-6)


@pytest.mark.parametrize(
    ("file", "published"),
    [
        ("wdf/renishaw_test_streamline.wdf", "streamline"),
        ("witec/automatic_masking_example.wip", "witec_scan"),
        ("witec/thp1_map_L5.mat", "thp1_cell"),
    ],
)
def test_each_spectrum_lands_on_its_pixel(data, file, published):
    found, cube = read(data / "files" / file), np.load(data / f"maps/{published}.npz")["spectra"]
    np.testing.assert_array_equal(found.intensity, cube[tuple(found.pixels.T)])


def test_one_map_exported_twice_reads_the_same(data):
    text, spc = (
        read(data / "files/witec/Witec-Map_full.txt"),
        read(data / "files/spc/Witec-Map.spc"),
    )
    np.testing.assert_array_equal(text.intensity, spc.intensity)
    assert text.pixels[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("file", "laser_nm", "exposure_s"),
    [
        ("wdf/nCal_Qontor785_z005H12_100_1x3s.wdf", 785.0, 3),
        ("spc/nCal_Qontor785_z005H12_100_1x3s.spc", 785, 3),
        ("spc/ebroAVII.spc", 785.21, 10),
        ("spe/blut1.SPE", 784.068, 3),
        ("spe/spe_format_3.0.SPE", 785, 4),
        ("spe/one_dimensional_spectrum.spe", None, 1),
        ("horiba/jobinyvon_test_map_x3-y2.xml", 632.817, 2),
        ("rruff/raman_soddyite.rruff", 780, None),
    ],
)
def test_laser_line_and_exposure(data, file, laser_nm, exposure_s):
    found = read(data / "files" / file)
    assert (found.laser_nm and round(found.laser_nm, 1)) == (laser_nm and round(laser_nm, 1))
    assert found.exposure_s == exposure_s


def test_wavelengths_become_the_shifts_of_polystyrene(data):
    found = read(data / "files/spe/polystyrene.SPE", laser_nm=785)
    window = (found.axis > 900) & (found.axis < 1100)
    assert found.axis[window][found.intensity[0, window].argmax()] == pytest.approx(1001.4, abs=8)


@pytest.mark.parametrize(
    "file", ["wdf/renishaw_test_map.wdf", "witec/automatic_masking_example.wip"]
)
def test_the_white_light_image_surrounds_the_map(data, file):
    found = read(data / "files" / file)
    left, right, top, bottom = found.overview.extent_um
    x, y = found.positions_um.T
    assert left < x.min() < x.max() < right
    assert min(top, bottom) < y.min() < y.max() < max(top, bottom)
    assert overview_on_grid(found, 2).shape == (2 * found.shape[0], 2 * found.shape[1], 3)


def test_the_flake_in_the_camera_image_lies_on_the_flake_in_the_map(data):
    found = read(data / "files/witec/automatic_masking_example.wip")
    graphene = band_image(found, (1570, 1600))
    darkness = -overview_on_grid(found)[..., 0].astype(float)
    assert spearmanr(graphene.ravel(), darkness.ravel()).statistic > 0.7


def test_a_truncated_file_is_refused_by_name(data, tmp_path):
    for row in expectations(data):
        source = data / "files" / row["file"]
        if source.suffix in (".txt", ".rruff"):
            continue  # text cut at the end of a line is a shorter, valid file
        for size in (1, 40, source.stat().st_size // 3):
            cut = tmp_path / source.name
            cut.write_bytes(source.read_bytes()[:size])
            with pytest.raises(InputError, match=source.name):
                read(cut)
