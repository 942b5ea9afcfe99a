"""What every sampler promises."""

import numpy as np
import pytest

from ramanscout import make_sampler
from ramanscout.errors import InputError
from ramanscout.sampling.registry import SAMPLER_NAMES
from tests.sampling.scenes import discs, measure

every_sampler = pytest.mark.parametrize("name", SAMPLER_NAMES)


@every_sampler
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (37, 1), (13, 19)])
@pytest.mark.parametrize("target", [None, 1e-4])
def test_asks_for_each_pixel_once_and_ends_exact(name, shape, target):
    truth = np.random.default_rng(1).integers(-1, 3, shape)
    sampler = make_sampler(name, shape=shape, n_classes=3, target_error=target)
    assert len(set(measure(sampler, truth, truth.size))) == truth.size
    np.testing.assert_array_equal(sampler.reconstruction(), truth)
    assert sampler.exhausted
    assert sampler.done == (target is not None)
    assert sampler.estimate().high == 0
    with pytest.raises(InputError, match="Every pixel"):
        sampler.ask()


@every_sampler
def test_batches_are_distinct_and_may_be_told_in_any_order(name):
    truth, seen = discs(), []
    sampler = make_sampler(name, shape=truth.shape, n_classes=3, target_error=0.01)
    for _ in range(6):
        batch = sampler.ask(60) + sampler.ask(15)
        for pixel in reversed(batch):
            sampler.tell(pixel, truth[pixel])
        seen += batch
    assert len(set(seen)) == sampler.n_measured == 450
    assert (sampler.reconstruction() == truth)[sampler.measured].all()


@every_sampler
def test_looking_at_the_map_does_not_change_the_scan(name):
    truth = discs()
    quiet, watched = (make_sampler(name, truth.shape, 3, target_error=0.02) for _ in range(2))
    asked = []
    for _ in range(8):
        asked += measure(watched, truth, 31)
        watched.reconstruction(), watched.estimate(), watched.area_fractions()
    assert measure(quiet, truth, 8 * 31) == asked


@every_sampler
def test_mask_and_refinement_confine_the_asks(name):
    truth = discs()
    mask, region = np.zeros((2, *truth.shape), bool)
    mask[5:50, 10:] = region[:12, :20] = True
    sampler = make_sampler(name, truth.shape, 3, mask=mask, target_error=0.001)
    first = measure(sampler, truth, 100)
    sampler.refine(region)
    refined = measure(sampler, truth, int((mask & region & ~sampler.measured).sum()))
    assert all(region[pixel] for pixel in refined)
    assert all(mask[pixel] for pixel in first + refined + measure(sampler, truth, 50))
    np.testing.assert_array_equal(sampler.reconstruction() == -2, ~mask)


@every_sampler
def test_a_skipped_pixel_is_inferred_and_not_asked_again(name):
    sampler = make_sampler(name, (6, 6), 2)
    measure(sampler, np.ones((6, 6), int), 20)
    sampler.skip(skipped := sampler.ask())
    assert skipped not in measure(sampler, np.ones((6, 6), int), 15)
    assert sampler.exhausted
    assert (sampler.reconstruction() == 1).all()


@pytest.mark.parametrize("name", ["scout", "slads"])
def test_bad_readings_are_refused_and_change_nothing(name):
    truth = discs()
    clean, pestered = (make_sampler(name, truth.shape, 3, target_error=0.05) for _ in range(2))
    for sampler in (clean, pestered):
        measure(sampler, truth, 60)
        pixel = sampler.ask()
    bad = [((64, 0), 1), ((-1, 0), 1), ((0.5, 1), 1), (3, 1), (pixel, 3), (pixel, -2)]
    bad += [(pixel, v) for v in (0.5, "a", None, [1, 0], [0, 0, 0], [-0.1, 1, 0], [np.nan, 1, 0])]
    for where, what in bad:
        with pytest.raises(InputError):
            pestered.tell(where, what)
    for sampler in (clean, pestered):
        sampler.tell(pixel, truth[pixel])
    assert measure(clean, truth, 60) == measure(pestered, truth, 60)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "best"}, "no sampler"),
        ({"shape": (0, 4)}, "out of range"),
        ({"shape": (10**5, 10**5)}, "out of range"),
        ({"n_classes": 0}, "n_classes"),
        ({"n_classes": None}, "scout maps classes"),
        ({"target_error": 5}, "fraction"),
        ({"guide": np.zeros((3, 3))}, "guide has shape"),
        ({"guide": np.full((8, 8), np.nan)}, "not finite"),
        ({"mask": np.zeros((8, 8))}, "mask is empty"),
        ({"spacing": (1, 0)}, "spacing"),
        ({"stop_rule": "paper"}, "slads"),
        ({"seed": -1}, "seed"),
        ({"model": "weights"}, "not one for scout"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        make_sampler(**{"shape": (8, 8), "n_classes": 2} | options)


@pytest.mark.parametrize("spacing", [(1, 1), (0.5, 2)])
def test_no_particle_of_the_named_size_can_hide(spacing):
    mask = discs((80, 80), radius=25, n=3) > 0
    options = {"mask": mask, "spacing": spacing, "target_error": 0.2, "min_particle": 6}
    sampler = make_sampler("halton", mask.shape, 2, **options)
    while not sampler.done:
        sampler.tell(sampler.ask(), 0)
    assert sampler.largest_unseen() <= 6
    assert sampler.n_measured < 0.2 * mask.sum()
