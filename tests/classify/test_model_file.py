import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import ramanscout as rs
from ramanscout.errors import InputError

STORED = Path(__file__).parents[1] / "fixtures" / "model-v1.h5"


def test_a_model_survives_a_file_and_a_group(tmp_path, training):
    settings = rs.Preprocessing(
        crop=(400, 1700), masks=[(900, 950)], baseline="modpoly", baseline_options={"poly_order": 2}
    )
    names, some = np.array(["<b>", "=1+1", "förm"])[training.labels[:30]], training.intensity[:30]
    fitted = rs.PcaLda(axis=training.axis, preprocessing=settings).fit(some, names)
    rs.save_model(fitted, tmp_path / "model.h5")
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        rs.save_model(rs.load_model(tmp_path / "model.h5"), file.create_group("model"))
        loaded = rs.load_model(file["model"])
    assert loaded.preprocessing == settings
    np.testing.assert_array_equal(loaded.predict(some), names)
    np.testing.assert_array_equal(loaded.assess(some).scores, fitted.assess(some).scores)


def test_the_stored_first_version_still_classifies():
    model = rs.load_model(STORED)
    assert list(model.predict(model.class_counts)) == ["left", "right"]


def test_reading_needs_no_scikit_learn():
    code = "import sys, ramanscout as rs; m = rs.load_model(sys.argv[1]); "
    code += "m.reader()(m.class_counts[0]); "
    subprocess.run(
        [sys.executable, "-c", code + "sys.exit('sklearn' in sys.modules)", STORED], check=True
    )


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda file: file.attrs.modify("format_version", 99), "Upgrade"),
        (lambda file: file.pop("mixture"), "damaged"),
        (lambda file: file["bands"].write_direct(file["bands"][:] + 5), "damaged"),
        (
            lambda file: (file.pop("protected"), file.create_dataset("protected", (3,), "?")),
            "damaged",
        ),
    ],
)
def test_damaged_and_newer_files_are_refused(tmp_path, damage, words):
    path = tmp_path / "model.h5"
    path.write_bytes(STORED.read_bytes())
    with h5py.File(path, "r+") as file:
        damage(file)
    with pytest.raises(InputError, match=words):
        rs.load_model(path)
