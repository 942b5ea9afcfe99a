import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramanscout.errors import InputError
from ramanscout.formats import text_table
from ramanscout.formats.decimal_parser import parse_rows
from ramanscout.formats.reading import read
from ramanscout.formats.regions import read_regions

PAIRS = "100.5,7.25\n101.5,-3\n1002.5,1200.5\n"


@pytest.fixture(params=["numpy", "compiled"])
def parse(request, tmp_path, monkeypatch):
    monkeypatch.setattr(text_table, "_is_worth_compiling", lambda _: request.param == "compiled")

    def read_text(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "a.csv")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n"),
        PAIRS.replace("\n", "\r"),
        PAIRS.replace(",", " , "),
        PAIRS.replace(",", ";").replace(".", ","),
        PAIRS.replace(",", "   ").replace(".", ","),
        PAIRS.replace("\n", ",\n,,\n"),
        PAIRS.replace("-", "\u2212"),
        "Quartz, 3 May 2024\n\nRaman shift (cm-1),Counts\n" + PAIRS + ">>>End<<<\n",
        "##NAMES=Quartz\n" + PAIRS.replace(",", ", ") + "##END=\n",
        '"100,5","7,25"\n"101,5",-3\n"1002,5","1200,5"',
        "100,5;7,25\n101,5;-3\n1.002,5;1.200,5",
        "100.5\t7.25\n101.5\t-3\n1,002.5\t1,200.5",
        "Counts,Raman shift,Note\n7.25,100.5,checked\n-3,101.5,\n1200.5,1002.5,",
        "Pixel,Wavelength,Raman Shift,Counts\n"
        "1,791,100.5,7.25\n2,792,101.5,-3\n3,850,1002.5,1200.5",
    ],
)
def test_one_spectrum_however_it_was_saved(parse, text):
    found = parse(text)
    assert (found.axis.tolist(), found.axis_unit) == ([100.5, 101.5, 1002.5], "cm-1")
    assert found.intensity.tolist() == [[7.25, -3, 1200.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PAIRS + "1003.5", "line 4 has 1 values"),
        (PAIRS.replace("-3", "oops"), "line 2 has 'oops'"),
        (PAIRS.replace("7.25", "oops"), "line 1 has 'oops'"),
        (PAIRS + "second sample\n" + PAIRS, "line 4 is text amid"),
        ("100\t1,200\n101\t950\n102\t1,300", "decimals or thousands"),
        ("shift,counts\nNaN,4\n" + PAIRS, "row 1 of its numbers has no shift"),
        ("about 99.5,4\n" + PAIRS, "line 1 has 'about 99.5'"),
        ("id,1,2,#N/A,4,5\na,5,3,4,1,2", "header has '#N/A'"),
        ("id,1,2,3,4\na,5,3,4,1\nTotal,5,3,4,1", "no measured spectrum"),
        ("5,1\n3,2\n9,3\n1,4", "no spectral axis"),
        ("0 1 5\n0 2 5\n0 3 5\n1 1 5\n1 2 5", "2 of 3 bands"),
        ("0 1 5\n0 2 5\n1 1 5\n1 3 5", "different axes"),
    ],
)
def test_faults_are_named(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


def test_utf16_is_refused_with_the_remedy(parse):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        parse(PAIRS, "utf-16")


def test_a_header_gives_unit_laser_and_exposure_in_any_code_page(parse):
    found = parse(
        "#Acq. time (s)=\t2,5\n#Laser=\t785nm\n#Stage=\tµ\n#AxisUnit[1]=nm\n" + PAIRS, "cp1252"
    )
    assert (found.axis_unit, found.laser_nm, found.exposure_s) == ("nm", 785, 2.5)


def test_labelled_rows(parse):
    found = parse(
        "name,Class,patient,100,200,300,400\n"
        "s1,tumour,p1,1,2,3,9\ns2,'=1+1,p2,4,,6,9\ns3,Tumour ,p1,7,8,9,9\ns4,,p2,1,1,1,9\n"
    )
    assert (found.class_names, found.labels.tolist()) == (("tumour", "=1+1"), [0, 1, 0, -1])
    assert (found.groups.tolist(), found.metadata["name"]) == (
        [0, 1, 0, 1],
        ["s1", "s2", "s3", "s4"],
    )
    np.testing.assert_array_equal(found.intensity[1], [4, np.nan, 6, 9])


@pytest.mark.parametrize("header", ["", "shift,a,b,c,d\n", "Wavenumber,1,2,3,4\n", ",0,1,2,3\n"])
def test_a_column_for_each_spectrum(parse, header):
    table = np.column_stack(
        [100 + 5 * np.arange(9), np.random.default_rng(0).integers(0, 99, (9, 4))]
    )
    found = parse(header + "\n".join(",".join(map(str, row)) for row in table))
    np.testing.assert_array_equal(np.vstack([found.axis, found.intensity]), table.T)


@pytest.mark.parametrize("index", [False, True])
def test_a_row_for_each_spectrum_under_bare_shifts(parse, index):
    table = np.vstack([100 + 5 * np.arange(9), np.random.default_rng(0).integers(0, 99, (12, 9))])
    starts = ["," if index else ""] + [f"{n}," * index for n in range(12)]
    found = parse(
        "\n".join(start + ",".join(map(str, row)) for start, row in zip(starts, table, strict=True))
    )
    np.testing.assert_array_equal(np.vstack([found.axis, found.intensity]), table)


def test_a_witec_export_with_its_header(parse):
    found = parse(
        "//Exported ASCII-File\n[Header]\nSizeX = 2\nSizeY = 1\nScanWidth = 10\nScanHeight = 4\n"
        "ScanUnit = µm\nXAxisUnit = nm\n\n[Data]\n800\t1\t2\n801\t3\t4\n802\t5\t6\n"
    )
    assert (found.shape, found.pixel_size_um, found.axis_unit) == ((1, 2), (4, 5), "nm")


@pytest.mark.parametrize(("kind", "shape"), [("X", (1, 3)), ("Time", None)])
def test_a_horiba_series_is_a_line_only_if_its_header_says_so(parse, kind, shape):
    rows = "".join(f"{2.5 * n}\t5\t7\t3\t4\n" for n in range(3))
    found = parse(f"#AxisType[2]={kind}\n#AxisUnit[2]=µm\n\t100\t200\t300\t400\n{rows}")
    assert (found.shape, found.intensity.shape) == (shape, (3, 4))


def test_either_parser_in_batches_gives_what_numpy_gives_at_once(parse, monkeypatch):
    counts = np.random.default_rng(0).normal(0, 1e3, 500)
    lines = [f"{100 + n / 7:.4f};{count:.5E}".replace(".", ",") for n, count in enumerate(counts)]
    text = "\n".join([*lines[:300], "# paused", *lines[300:], "End"])
    with monkeypatch.context() as patch:
        patch.setattr(text_table, "_is_worth_compiling", lambda _: False)
        expected = parse(text)
    for name, size in {"_HEAD_BYTES": 400, "_BATCH_BYTES": 999}.items():
        monkeypatch.setattr(text_table, name, size)
    np.testing.assert_array_equal(parse(text).intensity, expected.intensity)
    with pytest.raises(InputError, match="line 402 "):
        parse(text.replace(lines[400], "157,1;x"))


@given(st.floats(-1e12, 1e12), st.sampled_from(["%.3f", "%.6E", "%+.9g", "%r", "%d"]))
def test_the_compiled_parser_is_exact_or_declines(value, pattern):
    word = pattern % value
    found = parse_rows(f"1\t{word}\n", 2, "\t", ".")
    assert found.tolist() == [[1, float(word)]] if found is not None else pattern != "%.3f"


@pytest.mark.parametrize(
    "text",
    [
        "1\t",
        "1\t2\t3",
        "1\t\t2",
        "1\t2e",
        "1\t-",
        "1\t2.5.1",
        "1\t2x",
        "1\t--2",
        "1\t.-2",
        "1\t2e 1",
    ],
)
def test_the_compiled_parser_declines_what_is_malformed(text):
    assert parse_rows(text, 2, "\t", ".") is None


@pytest.mark.parametrize("corner", ["", "class,", ",,"])
@pytest.mark.parametrize("missing", [0, 11])
def test_a_band_without_its_shift_is_not_dropped_in_silence(parse, corner, missing):
    counts = np.random.default_rng(0).normal(900, 10, (6, 12)).round(1)
    starts = {"": [""] * 6, "class,": ["a,"] * 6}.get(corner) or [
        f"{x},{y}," for y in (0, 1) for x in (0, 1, 2)
    ]
    body = "".join(
        f"{at}{','.join(map(str, row))}\n" for at, row in zip(starts, counts, strict=True)
    )
    shifts = [str(400 + 2 * band) for band in range(12)]
    np.testing.assert_array_equal(parse(f"{corner}{','.join(shifts)}\n{body}").intensity, counts)
    shifts[missing] = ""
    with pytest.raises(InputError, match="no shift"):
        parse(f"{corner}{','.join(shifts)}\n{body}")


def test_a_first_row_without_its_shift_is_no_header(parse):
    assert len(parse(",0\n" + PAIRS).axis) == 3
    with pytest.raises(InputError, match="no shift"):
        parse("shift,counts\n,8.5\n" + PAIRS)


@pytest.mark.parametrize("reader", [read, lambda path: read_regions(path, (2, 2))])
def test_a_workbook_is_refused_with_the_remedy(tmp_path, reader):
    with zipfile.ZipFile(tmp_path / "a.XLSX", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(InputError, match="as CSV"):
        reader(tmp_path / "a.XLSX")


@pytest.mark.parametrize("layout", ["{c},{p},{n}", "{n},{p},{c}", '"{c}",{n},{p},', "{c};{p};{n}"])
@pytest.mark.parametrize("oddity", ["", "header", "comment"])
def test_labelled_rows_come_out_alike_by_every_path(parse, monkeypatch, layout, oddity):
    monkeypatch.setattr(text_table, "_HEAD_BYTES", 800)
    monkeypatch.setattr(text_table, "_BATCH_BYTES", 500)

    def line(name, patient, numbers):
        text = ",".join(map(str, numbers))
        text = text.replace(",", ";").replace(".", ",") if ";" in layout else text
        return layout.format(c=name, p=patient, n=text) + "\n"

    counts = np.random.default_rng(0).normal(900, 10, (60, 12)).round(2)
    header = line("class", "patient", np.arange(400.5, 412))
    rows = [line("ab"[k % 2], k // 20, row) for k, row in enumerate(counts)]
    rows.insert(40, {"": "", "header": header, "comment": "#" + rows[0]}[oddity])
    found = parse(header + "".join(rows))
    np.testing.assert_array_equal(found.intensity, counts)
    np.testing.assert_array_equal(found.labels, np.arange(60) % 2)
    np.testing.assert_array_equal(found.groups, np.arange(60) // 20)
