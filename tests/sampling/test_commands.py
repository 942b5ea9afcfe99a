from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats.sampler_file import load_sampler_model, save_sampler_model
from ramanscout.formats.truth import read_truth
from ramanscout.sampling.rehearsal import sampler_for
from ramanscout.sampling.scout.network import ScoutModel, default_model
from tests.sampling.scenes import discs, measure, shares_of


@pytest.fixture
def scene(tmp_path):
    np.savez(tmp_path / "scene.npz", labels=discs(), abundance=shares_of(discs()))
    return tmp_path / "scene.npz"


def test_simulate_compares_samplers_and_draws_them(cli, scene, tmp_path):
    options = ("--until", "10%", "--share-noise", "0.03", "--out", tmp_path / "figures")
    result = cli("simulate", scene, *options, "--json")
    errors = [result["samplers"][name]["error"] for name in ("scout", "slads", "random")]
    assert errors[0] < min(errors[1:])
    assert result["samplers"]["slads"]["n_measured"] == 410
    assert len(list((tmp_path / "figures").glob("*.png"))) == 10


def test_simulate_refuses_a_bare_number(cli, scene):
    assert "percent sign" in cli("simulate", scene, "--until", "15", ok=False)


def test_a_trained_sampler_is_used(cli, scene, tmp_path):
    model = tmp_path / "sampler.h5"
    assert cli("train-sampler", scene, "--c", "16", "--out", model, "--json")["c"] == 16
    options = ("--sampler", "slads", "--sampler-model", model, "--target-error", "2%")
    assert cli("simulate", scene, *options, "--json")["samplers"]["slads"]["error"] < 0.02


def test_fine_tuning_changes_the_network(cli, scene, tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    cli("train-sampler", scene, "--sampler", "scout", "--steps", "3", "--out", tmp_path / "s.h5")
    tuned = load_sampler_model(tmp_path / "s.h5")
    assert tuned != default_model()
    sampler = sampler_for("scout", discs(), model=tuned)
    measure(sampler, discs(), discs().size // 10)
    assert np.mean(sampler.reconstruction() != discs()) < 0.02


def test_a_coloured_picture_is_a_label_image(tmp_path):
    colours = np.array([[0, 0, 0], [0, 200, 0], [255, 255, 255]], np.uint8)
    Image.fromarray(colours[discs()]).save(tmp_path / "labels.png")
    np.testing.assert_array_equal(read_truth(tmp_path / "labels.png"), discs())


def test_values_are_not_taken_for_classes(tmp_path):
    np.save(tmp_path / "values.npy", discs() / 3)
    with pytest.raises(InputError, match="--continuous"):
        read_truth(tmp_path / "values.npy")


def test_networks_are_stored_whole_and_damage_is_named(tmp_path):
    save_sampler_model(default_model(), tmp_path / "scout.h5")
    assert load_sampler_model(tmp_path / "scout.h5") == default_model()
    with pytest.raises(InputError, match="damaged"):
        measure(sampler_for("scout", discs(), model=ScoutModel(b"junk")), discs(), 50)


def test_version_1_opens():
    model = load_sampler_model(Path(__file__).parents[1] / "fixtures" / "sampler-v1.h5")
    assert (model.c, model.continuous, len(model.coefficients)) == (16, False, 28)
