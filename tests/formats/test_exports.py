from dataclasses import replace

import h5py
import numpy as np
import pytest
import tifffile

from ramanscout.errors import InputError
from ramanscout.formats import band_images, exports
from ramanscout.formats.exports import export
from ramanscout.formats.grids import raster_pixels
from ramanscout.formats.images import read_image
from ramanscout.formats.reading import read
from ramanscout.spectra.dataset import Overview, Spectra
from tests.formats import writers

CUBE = np.random.default_rng(0).random((3, 4, 10)).astype(np.float32)
MAP = Spectra(
    CUBE.reshape(12, 10), np.linspace(900, 800, 10), "nm", (3, 4), raster_pixels((3, 4)),
    pixel_size_um=(2.0, 0.5), exposure_s=0.5, laser_nm=785.0, labels=np.arange(12) % 3 - 1,
    class_names=("=1+1", "<µ>"), groups=np.arange(12) // 6,
    overview=Overview(np.zeros((4, 4), np.uint8), (0, 1, 2, 3)),
)  # fmt: skip
PARTIAL = Spectra(
    MAP.block[:5], MAP.axis, shape=(3, 4), pixels=MAP.pixels[:5], exposure_s=np.ones(5)
)
SINGLE = Spectra(MAP.block[:1], MAP.axis, "pixel")
SETS = {"map": MAP, "partial": PARTIAL, "single": SINGLE}


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("suffix", [".nxs", ".npz", ".csv"])
def test_spectra_come_back(tmp_path, suffix, name):
    export(tmp_path / f"a{suffix}", data := SETS[name])
    found = read(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(found.intensity.astype(np.float32), data.intensity)
    for field in (
        "axis",
        "axis_unit",
        "pixels",
        "labels",
        "class_names",
        "groups",
        "exposure_s",
        "laser_nm",
    ):
        np.testing.assert_array_equal(getattr(found, field), getattr(data, field), field)
    if suffix != ".csv":
        assert (found.shape, found.pixel_size_um) == (data.shape, data.pixel_size_um)
        assert (found.overview and found.overview.extent_um) == (data.overview and (0, 1, 2, 3))


def test_nexus_is_valid_by_pynxtools(tmp_path):
    validation = pytest.importorskip("pynxtools.dataconverter.validation")
    for name, data in SETS.items():
        export(tmp_path / f"{name}.nxs", data)
        with h5py.File(tmp_path / f"{name}.nxs") as file:
            assert validation.validate_hdf_group_against("NXraman", file["entry"], file.filename)


def test_nexus_from_other_software(tmp_path):
    export(tmp_path / "a.nxs", MAP)
    with h5py.File(tmp_path / "a.nxs", "r+") as file:
        del file["entry/ramanscout"]
    found = read(tmp_path / "a.nxs")
    assert (found.shape, found.pixel_size_um, found.axis_unit, found.laser_nm) == (
        (3, 4),
        (2, 0.5),
        "nm",
        785,
    )


def test_ome_tiff_has_a_channel_for_each_band_and_the_pixel_size(tmp_path, monkeypatch):
    monkeypatch.setattr(band_images, "_PASS_BYTES", 300)
    export(tmp_path / "a.ome.tif", MAP)
    with tifffile.TiffFile(tmp_path / "a.ome.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), CUBE.transpose(2, 0, 1))
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
    assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeY"], pixels["PhysicalSizeXUnit"]) == (
        0.5,
        2,
        "µm",
    )
    assert pixels["Channel"][0]["Name"] == "900 nm"


def test_a_band_image_leaves_gaps_empty(tmp_path):
    export(tmp_path / "a.tif", PARTIAL, band=(905, 880))
    image = read_image(tmp_path / "a.tif").ravel()
    np.testing.assert_allclose(image[:5], PARTIAL.block[:, :2].sum(axis=1), rtol=1e-6)
    assert np.isnan(image[5:]).all()


def test_a_dead_band_does_not_blank_the_image():
    dead = replace(MAP, block=np.where(np.arange(10) == 3, np.nan, MAP.block))
    expected = np.delete(CUBE, 3, axis=2).sum(axis=2)
    np.testing.assert_allclose(band_images.band_image(dead), expected, rtol=1e-6)


def test_classes_keep_their_values_and_names(tmp_path):
    exports.export_classes(tmp_path / "a.ome.tif", MAP)
    with tifffile.TiffFile(tmp_path / "a.ome.tif") as tiff:
        assert tiff.asarray()[0].tolist() == [-2, 0, 1, -2]
        assert "<µ>" in tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Description"]


def test_the_white_light_image_is_exported_whole_if_it_cannot_be_placed(tmp_path):
    exports.export_overview(tmp_path / "a.png", MAP)
    assert read_image(tmp_path / "a.png").shape == (4, 4)
    with pytest.raises(InputError, match="no white-light image"):
        exports.export_overview(tmp_path / "b.png", SINGLE)


def test_png_is_the_map_pixel_for_pixel_or_else_a_plot(tmp_path):
    export(tmp_path / "map.png", MAP)
    export(tmp_path / "plot.png", SINGLE)
    assert read_image(tmp_path / "map.png").shape == (3, 4, 3)
    assert read_image(tmp_path / "plot.png").shape[1] > 1000


@pytest.mark.parametrize(
    ("name", "band", "cause"),
    [
        ("a.xls", None, "end the name"),
        ("a.tif", None, "no grid"),
        ("a.png", (1, 2), "No band lies"),
        ("a.csv", (1, 2), "as an image"),
    ],
)
def test_what_cannot_be_exported(tmp_path, name, band, cause):
    with pytest.raises(InputError, match=cause):
        export(tmp_path / name, SINGLE, band=band)
    assert not list(tmp_path.iterdir())


def test_info_and_export_commands(cli, tmp_path):
    source = writers.spe2(tmp_path / "a.spe", CUBE * 1000)
    cli("export", source, "--out", tmp_path / "a.nxs", "--laser-nm", 785)
    facts = cli("info", tmp_path / "a.nxs", "--json")
    assert (facts["n_spectra"], facts["axis_unit"], facts["laser_nm"]) == (12, "cm-1", 785)
    assert "800.2 to 802 nm" in cli("info", source)
    assert "never overwritten" in cli("export", source, "--out", tmp_path / "a.nxs", ok=False)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4", "u2", "i8"])
def test_csv_keeps_every_count_exactly(tmp_path, dtype):
    counts = np.random.default_rng(0).lognormal(3, 2, (3, 40)).astype(dtype)
    if counts.dtype.kind == "f":
        counts[1, 5], counts[2, 7] = np.nan, -1e-7
    export(tmp_path / "a.csv", Spectra(counts, np.arange(400.0, 440)))
    np.testing.assert_array_equal(read(tmp_path / "a.csv").intensity.astype(dtype), counts)
