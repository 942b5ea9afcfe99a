"""Forms of the makers' formats that the public files do not show."""

import numpy as np
import pytest
from scipy.io import savemat

from ramanscout.errors import InputError
from ramanscout.formats.reading import read
from tests.formats import writers

COUNTS = np.random.default_rng(0).integers(0, 2000, (3, 2, 8)).astype(np.float32)


@pytest.mark.parametrize("n_spectra", [1, 2])
@pytest.mark.parametrize("axes", [None, "listed", "own"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("stored", ["f4", "i4", "i2"])
def test_spc(tmp_path, stored, order, axes, n_spectra):
    counts = COUNTS[0, :n_spectra]
    path = writers.spc(
        tmp_path / "a.spc", counts, stored=stored, order=order, exponent=14, axes=axes
    )
    found = read(path)
    np.testing.assert_array_equal(found.intensity, counts)
    np.testing.assert_allclose(found.axis, np.linspace(100, 200, 8), rtol=1e-6)


def test_old_spc(tmp_path):
    counts = COUNTS[0, 0] - 500.25
    np.testing.assert_array_equal(
        read(writers.old_spc(tmp_path / "a.spc", counts)).intensity, [counts]
    )


@pytest.mark.parametrize("with_errors", [False, True])
def test_spe_regions_take_their_part_of_the_sensors_wavelengths(tmp_path, with_errors):
    regions = [(COUNTS[:, :1], 2, 1), (COUNTS[:, 1:], 4, 2)]
    path = writers.spe3(tmp_path / "a.spe", regions, 800 + np.arange(30), with_errors=with_errors)
    assert read(path).axis.tolist() == list(range(802, 810))
    assert len(read(path).metadata["items"]) == 2
    second = read(path, item=1)
    np.testing.assert_array_equal(second.axis, 804.5 + 2 * np.arange(8))
    np.testing.assert_array_equal(second.intensity, COUNTS[:, 1])


def test_spe_regions_on_one_axis_are_read_together(tmp_path):
    regions = [(COUNTS[:, :1], 0, 1), (COUNTS[:, 1:], 0, 1)]
    found = read(writers.spe3(tmp_path / "a.spe", regions, 800 + np.arange(8), padding=8))
    np.testing.assert_array_equal(found.intensity, COUNTS.reshape(-1, 8))


def test_spe_3_without_its_footer_is_read_if_its_frames_fill_it(tmp_path):
    content = bytearray(writers.spe2(tmp_path / "a.spe", COUNTS).read_bytes())
    content[1992:1996] = np.float32(3).tobytes()
    (tmp_path / "a.spe").write_bytes(content)
    np.testing.assert_array_equal(read(tmp_path / "a.spe").intensity, COUNTS.reshape(-1, 8))
    (tmp_path / "a.spe").write_bytes(content + b"padding")
    with pytest.raises(InputError, match="footer is missing"):
        read(tmp_path / "a.spe")


def test_spe_terms_past_the_stated_order_are_pointed_out(tmp_path):
    path = writers.spe2(tmp_path / "a.spe", COUNTS, terms=(800, 1, 0.5), order=1)
    assert "order 1" in read(path).metadata["notice"]
    assert (read(path).axis[-1], read(path, item=1).axis[-1]) == (840, 808)


def test_wavelengths_need_a_laser_line_and_pixels_a_calibration(tmp_path):
    path = writers.spe2(tmp_path / "a.spe", COUNTS, terms=(784, 1))
    assert read(path, laser_nm=785).axis[:2] == pytest.approx([0, 1e7 / 785 - 1e7 / 786])
    with pytest.raises(InputError, match="not credible"):
        read(path, laser_nm=0.785)
    with pytest.raises(InputError, match="detector pixels"):
        read(writers.spe2(tmp_path / "b.spe", COUNTS, terms=(0, 1)), laser_nm=785)


def test_a_witec_project_offers_each_graph(tmp_path):
    path = writers.wip(tmp_path / "a.wip", COUNTS, COUNTS[:1, :1])
    assert read(path).metadata["items"] == ["no. 2", "no. 3"]
    assert (len(read(path, item=1)), read(path, item=1).shape) == (1, None)
    with pytest.raises(InputError, match=r"no item 2.*no\. 3"):
        read(path, item=2)


def jcamp(table, form="(X++(Y..Y))", title="a"):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ a comment\n##XUNITS=1/CM\n##FIRSTX=1\n##LASTX=10\n"
        f"##YFACTOR=0.5\n##NPOINTS=10\n##XYDATA={form}\n{table}\n##END=\n"
    )


ORDINATES = [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


@pytest.mark.parametrize(
    "text",
    [
        jcamp("1 1 2 3 3 2\n6 1 0 -1 -2 -3"),
        jcamp("1 1.0E+00 0.2e1 3 3 2\n6, 1, 0, -1, -2, -3"),
        jcamp("1+1+2+3+3+2+1+0-1-2-3"),
        jcamp("1ABCCBA@abc"),
        jcamp("1AJJ%jj\n6Ajjjj\n10c"),
        jcamp("1AJT%jX\n10c"),
        jcamp("1ABCT\n5BjW\n10c"),
        jcamp("; ".join(f"{x}, {y}" for x, y in enumerate(ORDINATES, 1)), "(XY..XY)"),
        jcamp(" ".join(f"{x},{y}" for x, y in enumerate(ORDINATES, 1)), "(XY..XY)"),
        jcamp("1,0 1,0 2,0 3 3 2\n6,0 1 0 -1 -2 -3,0").replace("FIRSTX=1", "FIRSTX=1,0"),
    ],
    ids=["AFFN", "exponents", "PAC", "SQZ", "DIF", "DIFDUP", "SQZDUP", "pairs", "tight", "commas"],
)
def test_jcamp(tmp_path, text):
    (tmp_path / "a.jdx").write_text(text)
    found = read(tmp_path / "a.jdx")
    assert (2 * found.intensity).tolist() == [ORDINATES]
    assert found.axis.tolist() == list(range(1, 11))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("1AJJ%jj\n6Ijjjj\n10c", "fails its check"),
        ("1AZ9999999999", "more points"),
        ("1ABC", "truncated"),
    ],
)
def test_damaged_jcamp(tmp_path, table, cause):
    (tmp_path / "a.jdx").write_text(jcamp(table))
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.jdx")


def test_linked_jcamp_blocks_on_one_axis_are_one_set(tmp_path):
    blocks = jcamp("1ABCCBA@abc", title="first") + jcamp("1AS0", title="second")
    (tmp_path / "a.dx").write_text(f"##TITLE=both\n##BLOCKS=2\n{blocks}##END=\n")
    found = read(tmp_path / "a.dx")
    assert found.metadata["names"] == ["first", "second"]
    assert found.intensity[1].tolist() == [0.5] * 10


def test_a_witec_export_runs_down_the_columns(tmp_path):
    scale = np.array([[np.empty(0), ""], [np.arange(8.0), "rel. 1/cm"]], object)
    places = np.array([[np.arange(3) * 2.0, "µm"], [np.arange(2) * 5.0, "µm"]], object)
    fields = {"data": COUNTS.transpose(1, 0, 2).reshape(6, 8), "imagesize": [3, 2]}
    savemat(tmp_path / "a.mat", {"map": fields | {"axisscale": scale, "imageaxisscale": places}})
    found = read(tmp_path / "a.mat")
    assert (found.shape, found.pixel_size_um) == ((3, 2), (2, 5))
    np.testing.assert_array_equal(found.intensity, COUNTS[tuple(found.pixels.T)])


def test_plain_matlab_arrays(tmp_path):
    savemat(tmp_path / "a.mat", {"cube": COUNTS, "wavelength": 800.0 + np.arange(8)})
    found = read(tmp_path / "a.mat")
    assert (found.shape, found.axis_unit) == ((3, 2), "nm")


def test_horiba_xml_runs_along_x_first(tmp_path):
    axes = "".join(
        f'<LSX><LSX ID="0x7D6CD4DB">{values}</LSX><LSX ID="0x6D707974">{name}</LSX>'
        f'<LSX ID="0x7C696E75">{unit}</LSX></LSX>'
        for name, values, unit in [
            ("Spectr", "8 7 6 5 4 3 2 1", "1/cm"),
            ("X", "0 1", "mm"),
            ("Y", "0 2 4", "µm"),
        ]
    )
    rows = "".join(f"<LSX_Row>{' '.join(map(str, row))}</LSX_Row>" for row in COUNTS.reshape(6, 8))
    (tmp_path / "a.xml").write_text(
        f'<LSX_Data><LSX_Tree><LSX ID="0x7B697861">{axes}</LSX></LSX_Tree>'
        f"<LSX_Matrix>{rows}</LSX_Matrix></LSX_Data>",
        encoding="utf-8",
    )
    found = read(tmp_path / "a.xml")
    assert (found.shape, found.pixel_size_um) == ((3, 2), (2, 1000))
    np.testing.assert_array_equal(found.intensity[:, ::-1], COUNTS[tuple(found.pixels.T)])
