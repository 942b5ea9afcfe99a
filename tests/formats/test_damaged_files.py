"""Bad files end in a message that names them, quickly and without a large allocation."""

import struct
import tracemalloc
import zipfile
from contextlib import suppress

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from ramanscout.errors import InputError
from ramanscout.formats import text_table
from ramanscout.formats.reading import read
from tests.formats import writers

COUNTS = np.arange(96, dtype=np.float32).reshape(2, 3, 16)
XY = np.indices((2, 3)).reshape(2, -1).T[:, ::-1]


def npz(path):
    np.savez(path, spectra=COUNTS, axis=np.arange(16.0), labels=XY[:, 0])
    return path


def mat(path):
    savemat(path, {"spectra": COUNTS, "shift": np.arange(16.0)})
    return path


MAKERS = {
    "a.wdf": lambda path: writers.wdf(path, COUNTS.reshape(6, 16), XY, area=(0, 0, 0, 1, 1, 3, 2)),
    "2.spe": lambda path: writers.spe2(path, COUNTS),
    "3.spe": lambda path: writers.spe3(path, [(COUNTS, 0, 1)], 800 + np.arange(16)),
    "a.spc": lambda path: writers.spc(path, COUNTS[0], axes="listed"),
    "a.wip": lambda path: writers.wip(path, COUNTS),
    "a.npz": npz,
    "a.mat": mat,
}


@pytest.mark.parametrize("name", MAKERS)
def test_truncated_anywhere(tmp_path, name):
    path = MAKERS[name](tmp_path / name)
    whole = path.read_bytes()
    for size in [0, 1, 7, *range(50, len(whole) - 60, 97), len(whole) - 5]:
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=name):
            read(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in MAKERS if name != "a.mat"])
def test_flipped_bytes_raise_nothing_but_input_errors(tmp_path, name):
    path, rng = MAKERS[name](tmp_path / name), np.random.default_rng(0)
    whole = np.fromfile(path, np.uint8)
    places = np.flatnonzero(np.convolve(whole > 0, np.ones(5), "same"))
    n_refused = 0
    for _ in range(150):
        damaged = whole.copy()
        damaged[rng.choice(places, 3)] = rng.integers(0, 256, 3)
        damaged.tofile(path)
        n_refused += 1
        with suppress(InputError):
            n_refused -= len(read(path).intensity) > 0
    assert n_refused > 0


@pytest.mark.parametrize(
    ("name", "offset", "claim"),
    [
        ("a.wdf", 72, 10**9),
        ("a.wdf", 60, 10**9),
        ("2.spe", 1446, 10**9),
        ("a.spc", 24, 10**9),
        ("a.spc", 4, 10**9),
    ],
)
def test_a_header_that_claims_too_much_allocates_nothing(tmp_path, name, offset, claim):
    path = MAKERS[name](tmp_path / name)
    read(path)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, offset, claim)
    path.write_bytes(content)
    tracemalloc.start()
    with pytest.raises(InputError, match="header claims"):
        read(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_an_array_header_that_claims_too_much(tmp_path, compression):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**5)}
    with (
        zipfile.ZipFile(tmp_path / "a.npz", "w", compression) as archive,
        archive.open("spectra.npy", "w") as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="header claims"):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "suffix", ["wdf", "spe", "spc", "wip", "mat", "npz", "jdx", "xml", "txt", "h5"]
)
@pytest.mark.parametrize(
    "content",
    [np.random.default_rng(0).bytes(9000), b"Dear all,\nthe laser is off.\n" * 300],
    ids=["noise", "letter"],
)
def test_foreign_content(tmp_path, suffix, content):
    (tmp_path / f"foreign.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"foreign.{suffix}"):
        read(tmp_path / f"foreign.{suffix}")


def test_other_things_that_are_no_spectra(tmp_path):
    h5py.File(tmp_path / "other.h5", "w").close()
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    causes = {
        "other.h5": "no scan or NeXus",
        "objects.npy": "pickled",
        "": "folder",
        "x": "no such",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)


def test_a_file_past_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(text_table, "MAX_TEXT_BYTES", 10)
    (tmp_path / "a.txt").write_text("1 2\n2 3\n3 4\n")
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path / "a.txt")
