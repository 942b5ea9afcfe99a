import numpy as np
import pytest

import ramanscout as rs
from ramanscout.spectra.lone_rays import combine_frames

BANDS = np.arange(400)


def band(centre, width, height):
    squared = (2 * (BANDS - centre) / width) ** 2
    return height * (0.5 / (1 + squared) + 0.5 * 2.0**-squared)


def cube(shape=(20, 20)):
    rng = np.random.default_rng(0)
    pure = np.array([band(100, 3, 300) + band(250, 20, 100), band(180, 1.2, 200), BANDS / 10])
    return 600 + rng.uniform(0.5, 1.5, (*shape, 3)) @ pure + rng.normal(size=(*shape, 400))


@pytest.mark.parametrize("ray", [[1], [1, 1], [1] * 5, [1, 0.3, 0.05], [0.2, 0.9, 1, 0.45]])
@pytest.mark.parametrize("start", [0, 40, 395])
def test_a_lone_spectrum_loses_its_ray_and_nothing_else(ray, start):
    clean = 600 + band(100, 3, 300) + np.random.default_rng(1).normal(size=400)
    struck = clean.copy()
    struck[start : start + len(ray)] += 500 * np.array(ray)
    found = rs.despike(struck)
    # At the very end of the detector only flat rays can be told from the foot of a band.
    assert np.abs(found - clean).max() < 6 or (start != 40 and len(set(ray)) > 1)
    np.testing.assert_array_equal(found[60:380], clean[60:380])


@pytest.mark.parametrize("width", [2.5, 3, 6])
@pytest.mark.parametrize("height", [30, 1000])
def test_narrow_real_bands_are_spared_in_lone_spectra(width, height):
    rng = np.random.default_rng(2)
    for centre in 200 + rng.random(40):
        spectrum = band(centre, width, height) + rng.normal(size=400)
        assert rs.despike(spectrum).max() == spectrum.max()


def test_a_map_loses_weak_wide_rays_and_keeps_a_line_one_band_wide():
    clean, rng = cube(), np.random.default_rng(3)
    struck = clean.copy()
    for row, col in np.argwhere(rng.random((20, 20)) < 0.3):
        start = rng.integers(395)
        struck[row, col, start : start + rng.integers(1, 6)] += 10
    error = np.abs(rs.despike(struck) - clean).max(axis=2)
    hit = (struck != clean).any(axis=2)
    assert np.mean(error[hit] < 3) > 0.97
    assert np.mean(error[~hit] == 0) > 0.99


def test_neighbours_vouch_for_a_sharp_line_in_a_small_particle():
    spectra = cube((45, 45))
    spectra[5:7, 5:7, 320] += 40
    spectra[15, 15, 330] += 40
    spectra[10, 3] += band(350, 5, 40)
    change = spectra - rs.despike(spectra)
    assert not change[5:7, 5:7].any()
    assert not change[10, 3].any()
    assert change[15, 15, 330] == pytest.approx(40, abs=4)


def test_unsigned_counts_and_bad_pixels_are_safe():
    counts = cube().astype(np.uint16)
    counts[2, 2, 50], counts[3, 3] = 60000, 0
    found = rs.despike(counts)
    assert found[2, 2, 50] < 700
    assert not found[3, 3].any()
    assert counts[2, 2, 50] == 60000
    holed = counts.astype(float)
    holed[2, 2, 300], holed[4, 4] = np.nan, np.nan
    found = rs.despike(holed)
    np.testing.assert_array_equal(np.isnan(found), np.isnan(holed))
    assert found[2, 2, 50] < 700


@pytest.mark.parametrize("shape", [(0, 40), (3,), (2, 40), (1, 50, 40), (2, 3, 30, 17), (60, 40)])
def test_constant_arrays_of_any_shape_pass_through(shape):
    np.testing.assert_array_equal(rs.despike(np.full(shape, 7)), np.full(shape, 7))


@pytest.mark.parametrize("n_frames", [2, 5])
def test_repeated_frames_expose_a_ray_shaped_like_a_band(n_frames):
    signal = 600 + band(180, 1, 500)
    frames = (signal + np.random.default_rng(4).normal(size=(n_frames, 400))).astype("f4")
    assert not combine_frames(frames)[1]
    frames[1] += band(300, 6, 200)
    mean, struck = combine_frames(frames)
    assert struck
    assert np.abs(mean - signal).max() < 8
