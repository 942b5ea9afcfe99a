import numpy as np
import pytest
from scipy import ndimage

from ramanscout.report.fractions import area_fractions
from ramanscout.report.particles import find_particles
from ramanscout.report.scan_figures import fill_within_classes


def test_particles_are_counted_and_sized_in_micrometres():
    labels = np.zeros((20, 20), int)
    labels[2:6, 2:4] = labels[6, 4] = labels[0:2, 10:12] = 1
    labels[10:15, 10:15], labels[12, 12], labels[17, 3] = 2, -2, -1
    measured = np.zeros(labels.shape, bool)
    measured[3] = True
    found = find_particles(labels, (0.5, 2.0), measured)
    assert (found.background, found.labels.tolist()) == (0, [-1, 1, 1, 1, 2])
    assert found.areas.tolist() == [1, 4, 8, 1, 24]
    assert found.cut_off.tolist() == [False, True, False, False, False]
    assert (found.centres[2].tolist(), found.n_measured[2]) == ([6, 2], 2)
    assert found.diameters[2] == pytest.approx(2 * np.sqrt(8 / np.pi))


def test_layers_have_no_background():
    assert (
        find_particles(np.repeat([[0], [1]], 5, axis=0) * np.ones(9, int), None).background is None
    )


def test_a_line_is_cut_only_at_its_ends():
    found = find_particles(np.array([[0, 0, 1, 1, 2]]), None)
    assert found.cut_off.tolist() == [True, False, True]


@pytest.mark.parametrize("share", [0.05, 0.4])
def test_a_maps_intervals_cover_the_specimen_that_it_samples(share):
    specimen = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(960, 960)), 2)
    specimen = (specimen < np.quantile(specimen, share)).astype(int)
    fields = specimen.reshape(15, 64, 15, 64).swapaxes(1, 2).reshape(-1, 64, 64)
    value, low, high = np.array([area_fractions(field, 2)[1] for field in fields]).T
    assert value.mean() == pytest.approx(share, abs=1e-4)
    assert 0.9 <= np.mean((low <= share) & (share <= high)) < 1


def test_fractions_count_unknown_and_leave_out_no_data():
    found = area_fractions(np.array([[0, 0, -1, -2], [0, -2, -2, -2]]), 2)
    assert found[:, 0].tolist() == [0.75, 0, 0.25]
    assert (found[:, 1] <= found[:, 0]).all()
    assert (found[:, 0] < found[:, 2]).all()


def test_intensity_is_never_interpolated_across_an_edge():
    labels = np.repeat([[0] * 10 + [1] * 10], 12, axis=0)
    values = np.full(labels.shape, np.nan)
    values[5, 0], values[5, 8], values[5, 10] = 1, 3, 100
    filled = fill_within_classes(labels, values)
    assert filled[:, 10:] == pytest.approx(100)
    assert 1 <= filled[5, 1] < 2 < filled[5, 9] <= 3
