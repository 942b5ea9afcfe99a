from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import shift

import ramanscout as rs
from benchmarks._chem_peers import raster
from ramanscout.classify.drift import measure_drift
from ramanscout.errors import InputError
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.spectra.quality import Flag
from ramanscout.virtual.ccd import band_spectrum


def frames(powder, shares, n, exposure_s=0.5, extra=0):
    rate, rng = shares @ powder.recipes @ powder.components + extra, np.random.default_rng(0)
    return np.array([powder.ccd.read_out(rate, exposure_s, rng) for _ in range(n)])


def test_edges_go_to_the_larger_class_and_one_spectrum_reads_as_many_do(model, powder):
    spectra = raster(powder)
    labels, reader = model.predict(spectra, exposure_s=0.5), model.reader(powder.axis)
    assert np.mean(labels != powder.labels.ravel()) < 0.006
    assert [reader(x, 0.5).label for x in spectra[::7]] == list(labels[::7])


@pytest.mark.parametrize("shares", [[0.6, 0.4, 0], [0, 0.3, 0.7], [0.45, 0.3, 0.25], [1, 0, 0]])
@pytest.mark.parametrize("stated_s", [0.5, None])
def test_shares_are_of_area_although_quartz_is_dim(model, powder, shares, stated_s):
    found = model.assess(frames(powder, np.array(shares), 60), exposure_s=stated_s)
    assert (found.labels == np.argmax(shares)).all()
    assert found.shares.min() >= 0
    np.testing.assert_allclose(found.shares.mean(axis=0), shares, atol=0.04)
    assert found.shares.std(axis=0).max() < 2 * found.share_noise.mean() < 0.08


@pytest.mark.parametrize("gives_shares", [True, False])
def test_confidence_grows_with_the_frames(model, powder, gives_shares):
    reader = replace(model, mixture=replace(model.mixture, gives_shares=gives_shares)).reader()
    dim = frames(powder, np.array([0, 1, 0]), 100, 0.008)
    singles, together = [reader(x, 0.008) for x in dim], reader(dim, 0.008)
    assert np.mean([reading.confidence for reading in singles]) < 0.97
    assert together.label == 1
    assert together.confidence > 0.99
    assert (together.shares is not None) == gives_shares


def test_a_contaminant_is_unknown_but_fluorescence_is_not(model, powder):
    other = band_spectrum(powder.axis, [(520, 900, 9), (1332, 600, 12)])
    reading = model.reader()(frames(powder, np.array([0.5, 0, 0]), 1, extra=other), 0.5)
    assert (reading.label, reading.shares) == (UNKNOWN, None)
    glow = 3 * powder.axis
    assert model.reader()(frames(powder, np.array([0, 0, 1]), 1, extra=glow), 0.5).label == 2


def test_unusable_frames(model, powder):
    given, reader = frames(powder, np.array([0, 1, 0]), 3), model.reader(saturation=5000)
    clipped = reader(np.minimum(4 * given, 5000), 0.5)
    assert (clipped.label, clipped.flags & Flag.SATURATED) == (NO_DATA, Flag.SATURATED)
    given[0, 7] = np.nan
    assert reader(given, 0.5).label == 1
    assert reader(given[0], 0.5).flags == Flag.NON_FINITE
    with pytest.raises(InputError, match="exposure_s"):
        reader(given, 0)
    with pytest.raises(InputError, match="no frames"):
        reader(given[:0], 0.5)


def test_classes_cut_from_a_continuum_give_no_shares(powder):
    part = np.random.default_rng(0).random(200)
    spectra = np.vstack([frames(powder, np.array([0, p, 1 - p]), 1, 15) for p in part])
    assert not rs.LdaSvm().fit(spectra, part > 0.5).model_.gives_shares


@pytest.mark.parametrize("pixels", [0, 0.5, -4, 11])
def test_drift_is_measured_and_corrected(model, powder, pixels):
    found = powder.labelled_spectra(30)
    moved = shift(rs.despike(found.intensity), (0, pixels), mode="reflect")
    drift = measure_drift(model, moved, powder.axis)
    assert drift.shift_bands == pytest.approx(pixels, abs=0.1)
    assert drift.significant == (pixels != 0)
    corrected = model.reader(shift=drift.shift).assess(moved, 0.5)
    assert np.mean(corrected.labels == found.labels) > 0.93


def test_drift_is_not_invented(model):
    assert not measure_drift(model, np.random.default_rng(0).normal(size=(40, 1340))).measurable
    assert not measure_drift(model, np.zeros((2, 1340))).measurable


def test_another_axis_is_resampled_only_if_asked(model, powder):
    found, axis = powder.labelled_spectra(30), np.linspace(1860, 208, 1100)
    spectra = np.array([np.interp(axis, powder.axis, x) for x in rs.despike(found.intensity)])
    with pytest.raises(InputError, match="resample"):
        model.reader(axis)
    np.testing.assert_array_equal(
        model.reader(axis, resample=True).assess(spectra, 0.5).labels, found.labels
    )
    with pytest.raises(InputError, match="do not cover"):
        model.reader(axis[200:], resample=True)
