"""The incremental kernels against the definitions, recomputed in full."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from ramanscout import make_sampler
from ramanscout.sampling.learning.fit_slads import fit_slads
from ramanscout.sampling.rehearsal import rehearse, sampler_for
from ramanscout.sampling.slads import DENSITY_RADIUS, DISSENT_FLOOR, default_model
from tests.sampling.scenes import discs, measure


def recomputed(truth, measured, spacing):
    """The reconstruction, and the 28 terms of each pixel."""
    discrete = truth.dtype.kind != "f"
    values = truth.reshape(measured.size, -1)[measured.ravel()]
    places = np.argwhere(np.ones_like(measured))
    scaled = places * (np.array(spacing) / np.sqrt(np.prod(spacing)))
    squared = cdist(scaled, scaled[measured.ravel()], "sqeuclidean")
    nearest = np.argsort(squared, axis=1, kind="stable")[:, :10]
    squared, near = np.take_along_axis(squared, nearest, 1), values[nearest]
    weights = (1 / np.maximum(squared, 1e-20)).astype(np.float32).astype(float)
    if discrete:
        votes = [(weights * (near[..., 0] == k)).sum(1) for k in range(truth.max() + 1)]
        image = np.argmax(votes, axis=0)[:, None]
    weights /= weights.sum(1, keepdims=True)
    if not discrete:
        image = (weights[..., None] * near).sum(1)

    def apart(a, b):
        return (a != b)[..., 0] * 1.0 if discrete else np.linalg.norm(a - b, axis=-1)

    spread = apart(near, image[:, None])
    crowd = (cdist(places, places[measured.ravel()]) <= DENSITY_RADIUS).sum(1)
    padded = np.pad(image.reshape(*measured.shape, -1), [(1, 1), (1, 1), (0, 0)], "edge")
    z = [
        np.ones(len(places)),
        (weights * spread).sum(1),
        np.sqrt(np.square(spread).mean(1)),
        np.sqrt(squared[:, 0]),
        (1 + np.pi * DENSITY_RADIUS**2) / (1 + crowd),
        apart(padded[1:-1, :-2], padded[1:-1, 2:]).ravel(),
        apart(padded[:-2, 1:-1], padded[2:, 1:-1]).ravel(),
    ]
    terms = np.stack([z[i] * z[j] for i in range(7) for j in range(i, 7)], axis=1)
    return image.reshape(truth.shape), terms


@pytest.mark.parametrize("shape", [(30, 70), (1, 150)])
@pytest.mark.parametrize("spacing", [(1, 1), (1, 4)])
def test_each_pick_is_the_best_by_full_recomputation(shape, spacing):
    truth = discs(shape, radius=6)
    sampler = sampler_for("slads", truth, spacing=spacing)
    coefficients = np.array(default_model(continuous=False).coefficients)
    measure(sampler, truth, 40)
    for _ in range(12):
        for pixel in sampler.ask(5):  # assumed values are replaced by the true ones
            sampler.tell(pixel, truth[pixel])
        image, terms = recomputed(truth, sampler.measured, spacing)
        np.testing.assert_array_equal(sampler.reconstruction(), image)
        floor = np.where(terms[:, 2] > 0, DISSENT_FLOOR * terms[:, 2], -np.inf)
        scores = np.maximum(terms @ coefficients, floor).reshape(shape)
        scores[sampler.measured] = -np.inf
        (pixel,) = measure(sampler, truth, 1)
        assert scores[pixel] == pytest.approx(scores.max(), abs=1e-5)


@pytest.mark.parametrize("n_values", [1, 3])
def test_continuous_terms_match_full_recomputation(n_values):
    truth = np.random.default_rng(0).random((3, n_values), np.float32)[discs((24, 40), radius=5)]
    sampler = sampler_for("slads", truth)
    measure(sampler, truth, 150)
    image, terms = recomputed(truth, sampler.measured, (1, 1))
    np.testing.assert_allclose(sampler.reconstruction(), image.squeeze(), atol=1e-6)
    unmeasured = ~sampler.measured.ravel()
    np.testing.assert_allclose(sampler.terms()[unmeasured], terms[unmeasured], 1e-4, 1e-4)


def final_error(name, truth, **options):
    sampler = sampler_for(name, truth, **options)
    return rehearse(sampler, truth, until=0.15, looks_every=1).errors[-1]


@pytest.mark.parametrize("name", ["slads", "rowlands"])
@pytest.mark.parametrize("unit", [None, 1, 1e4])
def test_beats_random_sampling_whatever_the_unit(name, unit):
    truth = discs(radius=11, n=4)
    if unit:
        truth = ndimage.gaussian_filter(truth * float(unit), 0.7)
    assert final_error(name, truth) < 0.7 * final_error("random", truth)


def test_a_trained_model_samples_well_and_stops_by_the_papers_rule():
    model = fit_slads([discs(seed=seed) for seed in (1, 2)], c_values=(2, 16))
    assert model.c == 16
    truth = discs(radius=11, n=4)
    assert final_error("slads", truth, model=model) < 0.4 * final_error("random", truth)
    sampler = make_sampler("slads", (64, 64), 3, target_error=0.01, stop_rule="paper", model=model)
    assert 0.02 < rehearse(sampler, truth, looks_every=1).points[-1] / truth.size < 0.5
    assert sampler.estimate().n_audits == 0
