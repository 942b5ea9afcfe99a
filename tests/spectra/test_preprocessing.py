import numpy as np
import pytest
from pybaselines import Baseline
from scipy.signal import savgol_filter

import ramanscout as rs
from benchmarks._chem_peers import same_preprocessing, scipy_ball, skimage_ball
from ramanscout.errors import InputError
from ramanscout.spectra import filters
from ramanscout.spectra.noise import noise_level
from ramanscout.spectra.preprocessing import BALL_HEIGHT, Pipeline
from ramanscout.spectra.quality import Flag

AXIS = np.linspace(400, 1800, 700)
BANDS = 900 / (1 + ((AXIS - 1000) / 8) ** 2) + 500 / (1 + ((AXIS - 1450) / 14) ** 2)


def noisy(signal, n=4, deviation=5.0):
    return (signal + np.random.default_rng(0).normal(0, deviation, (n, len(signal)))).astype("f4")


@pytest.mark.parametrize(
    ("window", "order", "n_bands"), [(9, 3, 700), (5, 2, 5), (31, 4, 64), (1, 0, 9)]
)
def test_smoothing_matches_scipy(window, order, n_bands):
    spectra = noisy(BANDS[:n_bands])
    found = filters.savitzky_golay(spectra, filters.savitzky_golay_weights(window, order))
    np.testing.assert_allclose(
        found, savgol_filter(spectra.astype(float), window, order), atol=2e-3
    )


@pytest.mark.parametrize("reference", [skimage_ball, scipy_ball])
@pytest.mark.parametrize(("radius", "n_bands"), [(1, 700), (35, 700), (66, 333), (20, 20)])
def test_ball_matches_the_libraries(reference, radius, n_bands):
    spectra = noisy((BANDS + AXIS)[:n_bands])
    found = filters.rolling_ball(spectra, filters.ball_sag(radius), BALL_HEIGHT)
    np.testing.assert_allclose(
        found, [reference(x.astype(float), radius) for x in spectra], rtol=1e-5
    )


def test_all_steps_match_the_libraries_and_keep_the_intensity():
    spectra, settings = noisy(BANDS + AXIS), rs.Preprocessing()
    before, found = spectra.copy(), settings(spectra)
    expected = [same_preprocessing(x, Pipeline(settings, 700)) for x in spectra]
    np.testing.assert_allclose(found.spectra, expected, atol=1e-6)
    np.testing.assert_allclose(found.spectra.sum(axis=1), 1, rtol=1e-4)
    np.testing.assert_allclose(
        settings(3 * spectra).integrated_intensity, 3 * found.integrated_intensity, rtol=1e-3
    )
    np.testing.assert_array_equal(spectra, before)


def test_noise_leaves_no_pedestal_and_an_empty_pixel_is_not_blown_up():
    long, short = (
        rs.Preprocessing()(noisy(BANDS + 600, 50, d)).spectra.mean(axis=0) for d in (2, 20)
    )
    assert short.max() == pytest.approx(long.max(), rel=0.15)
    assert np.abs(rs.Preprocessing()(noisy(0 * BANDS + 600)).spectra).max() < long.max() / 2


def test_noise_is_measured_despite_bands():
    np.testing.assert_allclose(noise_level(noisy(BANDS + AXIS)), 5, rtol=0.15)


def test_bad_spectra_are_flagged_and_spare_the_others():
    spectra = noisy(BANDS + 600, 6)
    spectra[0, 5], spectra[1], spectra[2, 9] = np.nan, -3, np.inf
    spectra[3] = np.minimum(spectra[3] * 10, 11000)
    spectra[4, 100] = 65535  # a ray that clips is mended, not a reason to drop the spectrum
    found = rs.Preprocessing()(spectra)
    assert list(found.flags) == [
        Flag.NON_FINITE,
        Flag.EMPTY,
        Flag.NON_FINITE,
        Flag.SATURATED,
        Flag.COSMIC_RAY,
        0,
    ]
    assert np.isnan(found.spectra[:4]).all()
    np.testing.assert_array_equal(found.spectra[5], rs.Preprocessing()(spectra[5]).spectra[0])


def test_crop_and_mask_work_on_a_descending_axis():
    settings, spectra = rs.Preprocessing(crop=(1600, 600), masks=[(700, 750)]), noisy(BANDS)
    kept = AXIS[settings.bands(AXIS)]
    assert ((kept >= 600) & (kept <= 1600) & ((kept < 700) | (kept > 750))).all()
    np.testing.assert_array_equal(
        settings(spectra[:, ::-1], AXIS[::-1]).spectra, settings(spectra, AXIS).spectra
    )


def test_pybaselines_methods_take_options():
    settings = rs.Preprocessing(baseline="arpls", baseline_options={"lam": 1e6})
    steps = settings.steps(noisy(BANDS + AXIS)[0], AXIS)
    expected = Baseline().arpls(steps.smoothed.astype(float), lam=1e6)[0]
    np.testing.assert_allclose(steps.baseline, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"smooth_window": 8}, "odd"),
        ({"baseline": "magic"}, "arpls"),
        ({"baseline": "arpls", "baseline_options": {"lamb": 1}}, "lamb"),
        ({"crop": (3000, 4000)}, "leave none"),
        ({"normalise": "max"}, "area"),
    ],
)
def test_wrong_settings_are_explained(settings, words):
    with pytest.raises(InputError, match=words):
        rs.Preprocessing(**settings)(noisy(BANDS), AXIS)
