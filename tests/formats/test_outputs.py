import csv

import h5py
import numpy as np
import pytest
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats.class_images import write_class_image
from ramanscout.formats.outputs import atomic_write, check_output
from ramanscout.formats.stamps import create_hdf5, open_hdf5
from ramanscout.formats.tables import write_csv
from tests.formats import writers


def make_hdf5(path, format_name, version=1):
    with create_hdf5(path, format_name, version):
        pass


MEASUREMENTS = {
    "a.wdf": lambda path: writers.wdf(path, np.ones((1, 4))),
    "renamed.html": lambda path: writers.wdf(path, np.ones((1, 4))),
    "a.csv": lambda path: path.write_text("100,5\n101,6\n102,4\n"),
    "unreadable.csv": lambda path: path.write_text("100,5\n99,6\n102,4\n7"),
    "utf16.csv": lambda path: path.write_text("100,5\n101,6\n", "utf-16"),
    "indexed.csv": lambda path: path.write_text("index,shift,a\n0,100,5\n1,101,6\n"),
    "labels.csv": lambda path: path.write_text("row,col,class\n0,1,tumour\n"),
    "a.npy": lambda path: np.save(path, np.ones(3)),
    "scan.h5": lambda path: make_hdf5(path, "ramanscout-scan"),
    "foreign.h5": lambda path: h5py.File(path, "w").close(),
    "micrograph.png": lambda path: Image.new("L", (2, 2)).save(path),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_no_measurement_is_overwritten(tmp_path, name):
    MEASUREMENTS[name](path := tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        write_csv(path, ["a"], [[1]])
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["a.png", "a.ome.tif", "a.csv"])
def test_our_own_results_may_be_written_again(tmp_path, name):
    write_class_image(tmp_path / name, np.array([[0, 1], [1, 0]]), ["1", "2"])
    before = (tmp_path / name).read_bytes()
    write_class_image(tmp_path / name, np.array([[0, -1], [-2, 0]]), ["1", "2"])
    assert (tmp_path / name).read_bytes() != before


def test_an_input_is_never_the_output(tmp_path):
    make_hdf5(tmp_path / "model.h5", "ramanscout-model")
    assert check_output(tmp_path / "model.h5")
    with pytest.raises(InputError, match="is an input"):
        check_output(tmp_path / "model.h5", [tmp_path / "." / "model.h5"])


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a.json").write_text("{}")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as temporary:
        temporary.write_text("half" * (1 // 0))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "{}")


@pytest.mark.parametrize(
    ("kind", "version", "cause"), [("a", 2, "Upgrade"), ("b", 1, "ramanscout-b")]
)
def test_another_kind_or_a_newer_version_is_refused(tmp_path, kind, version, cause):
    make_hdf5(tmp_path / "a.h5", f"ramanscout-{kind}", version)
    with pytest.raises(InputError, match=cause), open_hdf5(tmp_path / "a.h5", "ramanscout-a", 1):
        pass


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["=1+1"], [["@x", "-2+3", " =A1", -2.5, "-2.5", "a,b"]])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=1+1"],
            ["'@x", "'-2+3", "' =A1", "-2.5", "-2.5", "a,b"],
        ]
