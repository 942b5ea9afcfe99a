import numpy as np
import pytest

from ramanscout.spectra.dataset import Spectra
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.replay import ReplayedSpecimen
from ramanscout.virtual.tissue import tissue_specimen, tissue_spectra


def edge_length(labels):
    return (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()


def test_particles_are_as_hard_as_the_spheres_scenes(data):
    theirs = [np.load(data / f"scenes/spheres-{n}.npz")["labels"] for n in range(3)]
    ours = [particle_specimen(seed=n).labels for n in range(3)]
    assert sum(map(edge_length, ours)) >= sum(map(edge_length, theirs))
    assert np.mean(np.array(ours) > 0) == pytest.approx(np.mean(np.array(theirs) > 0), abs=0.02)


def test_the_beam_is_one_and_a_half_pixels_wide():
    specimen = particle_specimen((16, 16))
    specimen.cells[:] = np.arange(specimen.cells.shape[1]) >= specimen.cells.shape[1] / 2
    specimen.__post_init__()
    x_um = (np.arange(-27, 27) + 0.5) * specimen.pixel_um / 9
    slope = -np.diff([specimen.transmission(x, 0) for x in x_um])
    assert (slope > slope.max() / 2).sum() / 9 == pytest.approx(1.5, abs=0.1)


def test_counts_have_shot_noise_and_clip():
    specimen, rng = particle_specimen((16, 16)), np.random.default_rng(0)
    frames = np.array([specimen.expose(0, 0, 0.5, rng) for _ in range(200)])
    expected = frames.mean(axis=0) - specimen.ccd.bias + specimen.ccd.read_noise**2
    assert np.median(frames.var(axis=0) / expected) == pytest.approx(1, abs=0.05)
    assert specimen.expose(0, 0, 1e4, rng).max() == specimen.saturation


def test_tissue_has_six_groups_that_vary_by_patient():
    assert set(np.unique(tissue_specimen((64, 64)).labels)) == set(range(6))
    data = tissue_spectra(120, n_patients=2)
    assert np.bincount(data.groups * 6 + data.labels).tolist() == [10] * 12
    assert not np.allclose(tissue_specimen((8, 8), 0).recipes, tissue_specimen((8, 8), 1).recipes)


def test_a_replayed_map_has_no_spectrum_where_none_was_recorded():
    pixels, rng = np.array([[0, 0], [1, 2]]), np.random.default_rng(0)
    recorded = Spectra(np.array([[1.0, 2], [3, 4]]), np.arange(2.0), "cm-1", (2, 3), pixels)
    recorded.pixel_size_um, recorded.exposure_s = (2.0, 5.0), 1.0
    specimen = ReplayedSpecimen(recorded)
    assert specimen.expose(5, 1, 2.0, rng).tolist() == [6, 8]
    assert not specimen.expose(0, 1, 1.0, rng).any()
    assert not specimen.expose(50, 1, 1.0, rng).any()
