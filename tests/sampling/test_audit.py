import numpy as np
import pytest

from ramanscout.sampling.audit import Auditor, Belief
from ramanscout.sampling.rehearsal import rehearse, sampler_for
from tests.sampling.scenes import discs, measure


def certifies(error, seed, n_audits=400):
    """Audit a fixed map whose sampler is sure of itself, looking after every point."""
    n = 2000
    auditor = Auditor(0.05, n, np.random.default_rng(seed))
    belief = Belief(np.zeros(n, np.int16), np.linspace(0, 0.002, n, dtype=np.float32))
    for count in range(n_audits):
        if auditor.due_for_review(1000 + count):
            auditor.review(belief, np.ones(n, bool), 1000 + count)
        index, draw = auditor.draw()
        auditor.score(draw, float(index < error * n))  # errors lie where it doubts least
        if auditor.certified:
            return True
    return False


def test_a_map_just_over_its_target_is_rarely_certified():
    assert sum(certifies(0.051, seed, 250) for seed in range(120)) <= 10


def test_a_good_map_is_certified():
    assert all(certifies(0.005, seed) for seed in range(10))


@pytest.mark.parametrize("name", ["scout", "slads", "rowlands", "halton", "random", "raster"])
def test_any_sampler_stops_within_its_target(name):
    truth = discs()
    sampler = sampler_for(name, truth, target_error=0.03)
    error = rehearse(sampler, truth, looks_every=1).errors[-1]
    estimate = sampler.estimate()
    assert estimate.low <= estimate.value <= estimate.high <= 0.03
    assert error <= 0.03
    assert not sampler.exhausted
    assert sampler.ask() is not None


@pytest.mark.parametrize("name", ["scout", "slads"])
def test_specks_that_no_edge_reveals_hold_the_stop_back(name):
    truth = (np.random.default_rng(3).random((48, 48)) < 0.06).astype(int)
    sampler = sampler_for(name, truth, target_error=0.02)
    assert rehearse(sampler, truth, looks_every=1).errors[-1] <= 0.02


def test_points_told_unasked_are_used_but_are_no_audits():
    truth = discs()
    sampler = sampler_for("slads", truth, target_error=0.05)
    for pixel in np.argwhere(np.indices(truth.shape).sum(axis=0) % 3 == 0):
        sampler.tell(pixel, truth[*pixel])
    assert (sampler.reconstruction() != truth).mean() < 0.03
    assert sampler.estimate().n_audits == 0
    assert not sampler.done


@pytest.mark.parametrize("name", ["scout", "slads", "random"])
def test_area_intervals_hold_the_truth(name):
    truth = discs(seed=4)
    sampler = sampler_for(name, truth)
    measure(sampler, truth, 400)
    value, low, high = sampler.area_fractions().T
    true = np.bincount(truth.ravel(), minlength=4) / truth.size
    assert value.sum() == pytest.approx(1)
    assert ((low <= true) & (true <= high)).all()
    assert (high - low).max() < 0.15
