"""The view's calls, without a browser."""

import base64
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats import blocks
from ramanscout.formats.model_file import load_model
from ramanscout.formats.numpy_files import write_npz
from ramanscout.formats.regions import read_regions
from ramanscout.labels import NO_DATA
from ramanscout.mapping.cohort import MapFile
from ramanscout.spectra.dataset import Spectra
from ramanscout.view.alignment import fit_affine, read_alignments
from ramanscout.view.sidecars import Sidecars

FIXTURES = Path(__file__).parents[1] / "fixtures"


def codes(picture):
    return np.frombuffer(base64.b64decode(picture["codes"]), np.uint8).astype(int)


def names(picture):
    return [entry["name"] for entry in picture["key"]]


def test_spectra_and_band_images_leave_the_cube_on_disk(
    serve, map_path, stripes, truth, monkeypatch
):
    monkeypatch.setattr(blocks, "EAGER_BYTES", 0)
    monkeypatch.setattr(Spectra, "intensity", property(lambda _: pytest.fail("loaded whole")))
    view = serve(map_path)
    found = view("spectrum", pixel=12)
    assert found["raw"] == stripes.block[12].tolist()
    assert found["axis"][np.argmax(found["processed"])] == pytest.approx(1100, abs=6)
    for processed in (False, True):
        bright = codes(view("band_image", band=(1080, 1120), processed=processed)) > 128
        assert (bright == (truth.ravel() == 1)).all()
        assert "400" in view.refusal("band_image", band=(10, 20), processed=processed)


def test_unusable_spectra_are_shown_with_the_reason(serve, stripes, tmp_path):
    stripes.block[0], stripes.block[1, 5], stripes.block[2, 9] = 0, np.nan, 65535
    stripes.block[3], stripes.block[:, 0] = np.nan, np.nan
    write_npz(tmp_path / "bad.npz", stripes)
    view = serve(tmp_path / "bad.npz")
    faults = [view("spectrum", pixel=pixel).get("fault") for pixel in range(5)]
    gaps = "it has gaps"
    assert faults == ["it is empty", gaps, "it is saturated", gaps, None]
    assert codes(view("band_image")).any()


def test_every_edit_is_saved_and_can_be_undone(view, map_path, truth):
    def stored():
        regions = read_regions(f"{map_path}.labels.json", truth.shape)
        return regions.class_names, regions.labels.ravel()[:4].tolist()

    view("add_class", name="a")
    view("add_class", name="b")
    history = [stored()]
    for action, arguments in [
        ("paint", {"pixels": [0, 1], "name": "a"}),
        ("paint", {"pixels": [1, 2, 3], "name": "b"}),
        ("paint", {"pixels": [3], "name": None}),
        ("rename_class", {"name": "b", "new_name": "c"}),
        ("remove_class", {"name": "a"}),
    ]:
        view(action, **arguments)
        history.append(stored())
    assert history[-1] == (("c",), [-1, 0, 0, -1])
    for earlier in history[-2::-1]:
        view("undo")
        assert stored() == earlier
    view("undo", redo=True)
    assert stored() == history[1]


@pytest.mark.parametrize("name", [" ", "A", "Unknown", "two\nlines", "x" * 81])
def test_unfit_class_names_are_refused(view, name):
    view("add_class", name="a")
    assert "name" in view.refusal("add_class", name=name)
    assert names(view("labels")) == ["a"]


def test_two_views_of_one_file_keep_each_others_labels(serve, map_path):
    first, second = serve(map_path), serve(map_path)
    first("add_class", name="a")
    second("paint", pixels=[0], name="a")
    first("paint", pixels=[1], name="a")
    assert serve(map_path)("labels")["counts"] == [2]


def test_an_edit_that_cannot_be_saved_is_not_shown(serve, map_path, tmp_path):
    view = serve(map_path, folder=tmp_path / "out")
    (tmp_path / "out").write_text("in the way")
    assert "--out" in view.refusal("add_class", name="a")
    assert names(view("labels")) == []


def test_namesakes_in_read_only_folders_do_not_share_labels(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    first, second = (Sidecars.of(MapFile(Path(top, "day1/map.wdf"))).labels for top in "ab")
    assert first != second
    assert first.parent.parent == Path()


def test_other_labels_are_copied_but_never_over_earlier_work(serve, map_path, tmp_path):
    table = tmp_path / "labels.csv"
    table.write_text(text := "row,col,class\n0,0,a\n0,9,b\n")
    assert serve(map_path, table)("paint", pixels=[1], name="a")["counts"] == [2, 1]
    assert table.read_text() == text
    with pytest.raises(InputError, match="already holds labels"):
        serve(map_path, table)


def test_clusters_become_classes_but_spare_what_was_labelled(view, truth):
    view("add_class", name="mine")
    clusters = view("suggest", n_clusters=3)
    view("paint", pixels=clusters["examples"][:1], name="mine")
    labels = view("adopt_clusters", names=dict(enumerate("abc")))
    assert labels["counts"][0] == 1
    for code in (3, 4, 5):
        assert len(set(truth.ravel()[codes(labels) == code])) == 1
    assert sum(labels["counts"]) > 0.8 * truth.size


def test_stepping_takes_clusters_in_turn_and_offers_each_spectrum_once(view, truth):
    view("suggest", n_clusters=3)
    view("add_class", name="a")
    view("paint", pixels=np.flatnonzero(np.indices(truth.shape)[0] > 0).tolist(), name="a")
    offered = [view("next_to_label")]
    while offered[-1] is not None:
        offered.append(view("next_to_label", skip=offered[-1]))
    assert sorted(offered[:-1]) == list(range(truth.shape[1]))
    assert set(truth.ravel()[offered[:3]]) == {0, 1, 2}
    assert view("labels")["n_skipped"] == truth.shape[1]
    assert view("forget_skips")["n_skipped"] == 0


def test_spectra_without_a_grid_are_labelled_and_classified(serve, stripes, truth, tmp_path):
    loose = replace(
        stripes, shape=None, pixels=None, labels=truth.ravel(), class_names=tuple("abc")
    )
    write_npz(tmp_path / "set.npz", loose)
    view = serve(tmp_path / "set.npz")
    assert "two classes" in view.refusal("train", kind="pca-lda")
    view("adopt_file_labels")
    view("add_class", name="spare")
    assert "'spare'" in view.refusal("train", kind="pca-lda")
    view("undo")
    model = load_model(view("train", kind="pca-lda")["model"]["path"])
    assert model.class_names == ("a", "b", "c")
    found = codes(serve(tmp_path / "set.npz")("class_image"))[: truth.size] + NO_DATA
    assert np.mean(found == truth.ravel()) > 0.98


def test_chosen_image_and_its_alignment_outlast_the_view(serve, map_path, tmp_path):
    Image.effect_noise((60, 40), 50).save(tmp_path / "stain.png")
    view, content = serve(map_path), base64.b64encode((tmp_path / "stain.png").read_bytes())
    assert "notes.txt" in view.refusal("choose_underlay", name="notes.txt", content="aGk=")
    view("choose_underlay", name="stain.png", content=content.decode())
    placed = view("align", pairs=[[0, 0, 1, 1], [10, 0, 1, 6]])
    assert "further apart" in view.refusal("align", pairs=[[0, 0, 1, 1], [0, 0, 5, 5]])
    np.testing.assert_allclose(placed["affine"], [[0, -0.5, 1], [0.5, 0, 1]], atol=1e-9)
    assert serve(map_path)("underlay")["affine"] == placed["affine"]
    Image.new("L", (60, 40)).save(tmp_path / "other.png")
    assert serve(map_path, image=tmp_path / "other.png")("underlay")["pairs"] == []


@pytest.mark.parametrize(
    ("affine", "n_pairs"),
    [
        ([[1, 0, 7], [0, 1, -2]], 1),
        ([[0.3, -0.4, 7], [0.2, 0.15, -2]], 2),
        ([[-0.3, 0.1, 7], [0.2, 0.5, -2]], 3),
    ],
)
def test_pairs_give_back_the_placing_on_oblong_pixels(affine, n_pairs):
    source = np.array([[3, 4, 1], [90, 20, 1], [40, 70, 1]])[:n_pairs]
    pairs = np.hstack([source[:, :2], source @ np.transpose(affine)]).astype(float)
    np.testing.assert_allclose(fit_affine(pairs, np.eye(2, 3), aspect=2), affine, atol=1e-9)


def test_stored_alignment_opens_and_a_newer_one_is_refused(tmp_path):
    stored = FIXTURES / "alignment-v1.json"
    assert read_alignments(stored)["0123456789abcdef"].tolist() == [[10, 20, 1.5, 2.5]]
    newer = json.loads(stored.read_text()) | {"format_version": 2}
    (tmp_path / "newer.json").write_text(json.dumps(newer))
    with pytest.raises(InputError, match="Upgrade"):
        read_alignments(tmp_path / "newer.json")


def test_a_killed_scan_opens_with_its_measured_points_apart(serve, tmp_path):
    for path in FIXTURES.glob("scan-v1.h5*"):
        shutil.copy(path, tmp_path)
    view = serve(tmp_path / "scan-v1.h5")
    status = view("scan_status")
    measured = codes(status["pictures"]["points"]) > 0
    assert 0 < measured.sum() == status["n_measured"] < status["n_pixels"]
    assert status["pictures"]["scan"]["inferred"]
    assert ((codes(view("band_image")) > 0) >= measured).all()
    assert names(view("labels")) == names(status["pictures"]["scan"])
