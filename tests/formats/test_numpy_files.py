import gc
import pickle
from pathlib import Path

import numpy as np
import pytest

from ramanscout.errors import InputError
from ramanscout.formats import blocks, numpy_files
from ramanscout.formats.reading import read
from tests.formats import writers

CUBE = np.random.default_rng(0).random((4, 5, 12)).astype(np.float32)
ROWS = CUBE.reshape(20, 12)
AXIS = np.linspace(400, 1800, 12)


@pytest.fixture
def lazily(monkeypatch):
    monkeypatch.setattr(blocks, "EAGER_BYTES", 0)
    monkeypatch.setattr(numpy_files, "EAGER_BYTES", 0)


@pytest.mark.usefixtures("lazily")
@pytest.mark.parametrize("name", ["stored.npz", "packed.npz", "big-endian.npy", "a.wip", "a.spc"])
def test_large_files_give_any_rows_from_disk(tmp_path, name):
    path = tmp_path / name
    {
        "stored.npz": lambda: np.savez(path, axis=AXIS, spectra=CUBE),
        "packed.npz": lambda: np.savez_compressed(path, axis=AXIS, spectra=CUBE),
        "big-endian.npy": lambda: np.save(path, CUBE.astype(">f4")),
        "a.wip": lambda: writers.wip(path, CUBE),
        "a.spc": lambda: writers.spc(path, ROWS),
    }[name]()
    data = read(path)
    block = pickle.loads(pickle.dumps(data.block))
    assert isinstance(block, blocks.LazyRows)
    picks = [
        3,
        -1,
        slice(2, 9),
        slice(None, None, -3),
        slice(5, 5),
        slice(15, 99),
        [],
        [7, 0, 7, 8, -1],
        ROWS[:, 0] > 0.5,
    ]
    for rows in picks:
        np.testing.assert_array_equal(block[rows], ROWS[rows], strict=True)
    with pytest.raises(IndexError):
        block[[20]]


@pytest.mark.usefixtures("lazily")
def test_an_unpacked_copy_is_removed_after_use(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", spectra=CUBE)
    copy = read(tmp_path / "a.npz").block.path
    gc.collect()
    assert not copy.parent.exists()


@pytest.mark.usefixtures("lazily")
def test_a_file_that_shrinks_is_noticed(tmp_path):
    np.save(tmp_path / "a.npy", CUBE)
    data = read(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", CUBE[:1])
    with pytest.raises(InputError, match="shrank"):
        data.block[:]


def test_fortran_order_and_labels_as_text(tmp_path):
    labels = np.array(["b", "a"] * 10).reshape(4, 5)
    np.savez(tmp_path / "a.npz", spectra=np.asfortranarray(CUBE), axis=AXIS, labels=labels)
    found = read(tmp_path / "a.npz")
    np.testing.assert_array_equal(found.intensity, ROWS)
    assert (found.shape, found.class_names, found.labels[:2].tolist()) == (
        (4, 5),
        ("a", "b"),
        [1, 0],
    )


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"counts": CUBE}, "no array named 'spectra'"),
        ({"spectra": CUBE, "axis": AXIS[1:]}, "11 values"),
        ({"spectra": CUBE, "axis": AXIS * np.nan}, "not finite"),
        ({"spectra": CUBE, "labels": [0, 1]}, "2 labels"),
        ({"spectra": ROWS, "labels": [3] * 20, "class_names": ["a"]}, "label 3"),
        ({"spectra": CUBE, "format": "ramanscout-spectra", "format_version": 99}, "Upgrade"),
    ],
)
def test_arrays_that_do_not_fit_together(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.npz")


def test_version_1_still_opens():
    found = read(Path(__file__).parents[1] / "fixtures/spectra-v1.npz")
    assert (found.shape, found.class_names, found.laser_nm) == ((2, 2), ("a", "b"), 785)
    assert found.intensity[-1].tolist() == [9, 10, 11]
