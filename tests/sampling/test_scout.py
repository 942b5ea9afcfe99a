import numpy as np
import pytest

from ramanscout import make_sampler
from ramanscout.sampling.learning.episodes import Episode
from ramanscout.sampling.learning.own_images import mixed_with_generated
from ramanscout.sampling.learning.shapes import random_labels
from ramanscout.sampling.rehearsal import reading_shares, rehearse, sampler_for
from ramanscout.sampling.scout.guide import Guide
from ramanscout.sampling.scout.network import default_model
from ramanscout.sampling.scout.symmetry import turned, turned_back
from tests.sampling.scenes import discs, measure, shares_of


def error_at(share, name, truth, instrument=None, **options):
    sampler = sampler_for(name, truth, **options)
    return rehearse(sampler, truth, instrument, until=share, looks_every=1).errors[-1]


def test_shares_beat_labels_which_beat_slads():
    truth = discs(radius=10)
    from_shares = error_at(0.05, "scout", truth, reading_shares(shares_of(truth), 0.02))
    assert from_shares < error_at(0.05, "scout", truth) < 0.7 * error_at(0.05, "slads", truth)


def test_a_grid_of_several_tiles_with_many_classes():
    truth = discs((40, 450), n=11, radius=14, n_classes=12)
    assert error_at(0.045, "scout", truth) < 0.02


def test_a_true_guide_helps():
    truth = discs((96, 96), n=25, radius=6, n_classes=2)
    guide = truth + np.random.default_rng(0).normal(0, 0.2, truth.shape)
    assert error_at(0.02, "scout", truth, guide=guide) < 0.6 * error_at(0.02, "scout", truth)


def test_a_guide_is_trusted_only_if_it_predicts():
    truth = discs((96, 96), n=25, radius=6, n_classes=2)
    pixels = np.random.default_rng(0).integers(96, size=(300, 2))
    trust = []
    for image in (truth, discs((96, 96), seed=5, n=25, radius=6), np.zeros((96, 96))):
        guide = Guide(image)
        guide.fit(pixels, np.eye(2, dtype=np.float32)[truth[*pixels.T]])
        trust.append(guide.trust)
    assert trust == pytest.approx([1, 0, 0], abs=0.2)


@pytest.mark.parametrize("revisit", [True, False])
def test_noisy_pixels_are_measured_again_unless_readings_are_final(revisit):
    truth = discs((32, 32), n=2)
    sampler = make_sampler("scout", truth.shape, 3, revisit=revisit)
    read = reading_shares(shares_of(truth), 0.25)
    for _ in range(400):
        pixel = sampler.ask()
        sampler.tell(pixel, read(pixel), noise=0.25)
    assert (sampler.n_measured < 400) == revisit


def test_unknown_is_mapped_like_a_class():
    truth = -discs(n=2, radius=13, n_classes=2)
    sampler = make_sampler("scout", truth.shape, 2)
    measure(sampler, truth, 250)
    assert (sampler.reconstruction() != truth).mean() < 0.01


@pytest.mark.parametrize("turn", range(8))
def test_turning_back_undoes_turning(turn):
    image = np.arange(24).reshape(2, 3, 4)
    np.testing.assert_array_equal(turned_back(turned(image, turn), turn), image)


@pytest.mark.parametrize("source", [random_labels, mixed_with_generated([discs((20, 90))])])
def test_training_episodes_run_to_their_end(source):
    rng = np.random.default_rng(0)
    for _ in range(12):
        episode = Episode(rng, 32, 3, source)
        for _ in range(100):
            features = episode.features()
            assert np.isfinite(features).all()
            assert episode.truth().max() < 3
            episode.advance(*default_model()(features))
            if episode.over:
                break
        assert episode.over


def test_the_shipped_network_is_small():
    assert len(default_model().onnx) < 2e6
