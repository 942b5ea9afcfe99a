import numpy as np
import pytest
from scipy.io import savemat

from ramanscout.errors import InputError
from ramanscout.formats import reading, text_table
from ramanscout.formats.reading import read
from ramanscout.formats.vendors import mat

TALL = "".join(f"{band},1.5\n" for band in range(101))


@pytest.mark.parametrize(
    ("module", "limit", "text", "cause"),
    [
        (text_table, "MAX_LINE_LENGTH", "1.5," * 100_000, "in one line"),
        (text_table, "MAX_COLUMNS", "1,5;" * 100_000, "columns"),
        (reading, "MAX_BANDS", TALL, "101 bands"),
    ],
    ids=["line", "columns", "bands"],
)
def test_text_past_a_limit_is_refused(tmp_path, monkeypatch, module, limit, text, cause):
    monkeypatch.setattr(module, limit, 100)
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=f"{cause}.*over the limit"):
        read(tmp_path / "a.csv")


def test_a_small_mat_file_is_judged_by_what_it_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(mat, "MAX_IN_MEMORY_BYTES", 10_000)
    savemat(tmp_path / "a.mat", {"a": np.zeros((99, 50)), "x": np.arange(50)}, do_compression=True)
    with pytest.raises(InputError, match="4,950 values"):
        read(tmp_path / "a.mat")


def test_too_little_memory_is_an_error_that_names_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(text_table, "_layout", lambda _: np.empty(2**60, np.uint8))
    (tmp_path / "a.csv").write_text(TALL)
    with pytest.raises(InputError, match=r"a\.csv.*memory"):
        read(tmp_path / "a.csv")
