from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import ramanscout as rs
from benchmarks._chem_peers import pca_lda, raster
from ramanscout.classify.recipe import Recipe
from ramanscout.classify.validation import grouped_performance
from ramanscout.errors import InputError
from ramanscout.formats.grids import raster_pixels
from ramanscout.formats.numpy_files import write_npz
from ramanscout.formats.regions import Regions
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.mapping.classification import classify_map
from ramanscout.mapping.cohort import classify_files, map_files, read_labelled
from ramanscout.mapping.explore import explore, suggest_clusters
from ramanscout.mapping.joining import join_maps
from ramanscout.mapping.training import labelled_part, labelled_set, train
from ramanscout.mapping.validation import validate
from ramanscout.report import chemometric_figures
from ramanscout.report.canvas import pixels_of
from ramanscout.report.score_images import quartile_overlay
from ramanscout.spectra import chunks
from ramanscout.virtual.tissue import tissue_specimen, tissue_spectra

AXIS = np.linspace(600, 1800, 240)

PCA_LDA = Recipe.pca_lda()


def stripes(seed=0, noise=4.0, shape=(12, 18), axis=AXIS, centres=(900, 1200, 1500)):
    """Three classes side by side, each with one band."""
    pixels = raster_pixels(shape)
    labels = pixels[:, 1] * 3 // shape[1]
    signal = 600 + 300 * np.exp(-(((axis - np.array(centres)[labels, None]) / 25) ** 2))
    counts = signal + np.random.default_rng(seed).normal(0, noise, signal.shape)
    return rs.Spectra(
        counts,
        axis,
        shape=shape,
        pixels=pixels,
        labels=labels,
        class_names=("a", "b", "c"),
        source=f"map {seed}",
    )


@pytest.fixture(scope="module")
def model():
    return train(labelled_set([(stripes(), None)]), PCA_LDA)


def test_components_match_scikit_learn_and_clusters_find_the_classes():
    data, settings = stripes(), rs.Preprocessing(despike=False)
    found, peer = explore(data, 2, settings), PCA(2, svd_solver="full")
    scores = peer.fit_transform(settings(data.intensity).spectra.astype(float))
    np.testing.assert_allclose(found.explained, peer.explained_variance_ratio_, rtol=1e-3)
    np.testing.assert_allclose(np.abs(found.scores), np.abs(scores), atol=2e-3 * scores.max())
    clusters = suggest_clusters(explore(data, 2, max_fit=60), 3)
    assert adjusted_rand_score(clusters.labels, data.labels) == 1
    assert all(
        (clusters.labels[rows] == k).all() and len(rows) > 50
        for k, rows in enumerate(clusters.examples)
    )


def test_a_ray_that_still_shows_is_blanked_and_a_bad_pixel_ends_nothing():
    data = stripes()
    data.block[5, 200:202] += 3000
    data.block[6] = np.nan
    found = explore(data, 5, rs.Preprocessing(despike=False))
    assert list(found.blanked) == [5]
    assert list(np.flatnonzero(np.isnan(found.scores[:, 0]))) == [5, 6]
    assert np.abs(found.loadings[:, 200]).max() < 0.3


def test_the_middle_half_of_a_score_image_is_transparent():
    overlay = quartile_overlay(np.arange(100.0).reshape(10, 10), 0).reshape(100, 4)
    assert list(np.flatnonzero(overlay[:, 3] == 0)) == list(range(25, 75))
    assert len(np.unique(overlay, axis=0)) == 3


def test_chunks_give_the_result_of_one_call(model, monkeypatch):
    data = stripes(1)
    data.block[0], data.block[1, 4] = 0, np.nan
    data.block[40:44] = np.roll(data.block[40:44], 25, axis=1)
    monkeypatch.setattr(chunks, "CHUNK_VALUES", 7 * len(AXIS))
    found = classify_map(model, data)
    np.testing.assert_array_equal(found.labels, model.assess(data.intensity).labels)
    assert list(found.labels[[0, 1, 40]]) == [NO_DATA, NO_DATA, UNKNOWN]
    assert list(found.counts(3)[-2:]) == [4, 2]


def test_the_map_exposes_a_ray_that_its_shape_does_not(model):
    data = stripes(1)
    data.block[50, 181:184] += [150, 420, 190]  # on the flank of its band
    assert model.predict(data.intensity[50]) == UNKNOWN
    np.testing.assert_array_equal(classify_map(model, data).labels, data.labels)


def test_a_drifted_map_is_corrected_openly(model):
    data = stripes(1, centres=(920, 1220, 1520))
    found = classify_map(model, data)
    assert found.drift.shift == pytest.approx(20, abs=0.5)
    assert "corrected" in found.notes[0]
    np.testing.assert_array_equal(found.labels, data.labels)


def test_joining_refuses_or_resamples_openly_and_compares_pixel_sizes():
    first = replace(stripes(), pixel_size_um=(2.1, 2.1))
    second = replace(
        stripes(1, shape=(5, 9), axis=np.linspace(1900, 700, 300)), pixel_size_um=(8.4, 8.4)
    )
    with pytest.raises(InputError, match="--resample"):
        join_maps([first, second])
    joined = join_maps([first, second], resample=True)
    assert (joined.shape, joined.axis.min() >= 700) == ((12, 28), True)
    assert "resampled map 1" in joined.metadata["notes"][0]
    assert "8.4 x 8.4" in joined.metadata["notes"][1]
    peaks = joined.axis[joined.block[np.array([0, 216, 260])].argmax(axis=1)]
    np.testing.assert_allclose(peaks, [900, 900, 1500], atol=6)


def test_classes_are_matched_by_name_across_maps():
    other = replace(stripes(1), labels=2 - stripes().labels, class_names=("C", "b", "a"))
    labelled = labelled_set([(stripes(), None), (other, None)])
    assert labelled.class_names == ("a", "b", "c")
    np.testing.assert_array_equal(labelled.labels, np.tile(stripes().labels, 2))


def test_a_huge_training_set_is_thinned_in_its_largest_class():
    data = replace(stripes(), labels=(np.arange(216) < 20).astype(int))
    assert list(np.bincount(labelled_part(data, None, 100 * len(AXIS)).labels)) == [80, 20]


def test_the_headline_is_not_flattered_by_what_marks_a_patient():
    """The class is only a matter of which patient it is, so held-out patients cannot be classed."""
    maps = [stripes(k, shape=(3, 6), centres=[700 + 130 * k] * 3) for k in range(8)]
    maps = [replace(data, labels=np.full(18, k % 2)) for k, data in enumerate(maps)]
    found = validate(
        labelled_set([(m, None) for m in maps], patients=list("01234567")), PCA_LDA, n_repeats=5
    )
    assert (found.unit, found.n_units) == ("patients", 8)
    assert found.random.accuracy[0] > 0.99
    assert found.headline.accuracy[0] < 0.3


def test_a_class_in_one_map_only_is_reported_as_untested():
    without_c = replace(stripes(1), labels=np.where(stripes().labels == 2, -1, stripes().labels))
    found = validate(labelled_set([(stripes(), None), (without_c, None)]), PCA_LDA, n_repeats=2)
    assert (found.unit, found.n_untested, found.headline.accuracy[0]) == ("maps", 72, 1)
    assert "not tested" in found.summary()


@pytest.mark.parametrize("kind", ["pca-lda", "lda-svm"])
def test_one_region_a_class_is_held_out_in_strips(kind):
    image = stripes().labels.reshape(12, 18)
    labelled = labelled_set([(stripes(), Regions(image, image, ("a", "b", "c")))])
    found = validate(labelled, Recipe.named(kind), 3)
    assert (found.unit, found.n_units, found.n_untested) == ("regions", 9, 0)


def test_random_hold_outs_agree_with_a_scikit_learn_loop():
    data, settings = stripes(noise=450, shape=(20, 18)), rs.Preprocessing(normalise="vector")
    found = validate(
        labelled_set([(data, None)]), Recipe.pca_lda(preprocessing=settings), 60
    ).random
    splits = StratifiedShuffleSplit(60, test_size=1 / 3, random_state=0)
    scores = cross_val_score(pca_lda(), settings(data.intensity).spectra, data.labels, cv=splits)
    assert 0.5 < scores.mean() < 0.95
    assert found.accuracy[0] == pytest.approx(scores.mean(), abs=0.02)


def test_rates_and_intervals_allow_for_groups():
    truth, found = np.repeat([0, 1], 100), np.repeat([0, 1, -1, 1], [75, 20, 5, 100])
    by_spectrum = grouped_performance(truth, found, np.arange(200), 2)
    np.testing.assert_array_equal(by_spectrum.confusion, [[75, 20, 5], [0, 100, 0]])
    np.testing.assert_allclose(by_spectrum.sensitivity[0], [0.75, 0.657, 0.825], atol=0.005)
    np.testing.assert_allclose(by_spectrum.specificity[:, 0], [1, 0.8])
    by_group = grouped_performance(truth, found, np.arange(200) // 25, 2)
    assert np.ptp(by_group.accuracy) > 3 * np.ptp(by_spectrum.accuracy)


def test_unseen_basal_cells_are_unknown_and_borders_are_not():
    training, section = tissue_spectra(900, 4), tissue_specimen((32, 32))
    labelled, truth = labelled_set([(training, None)]), section.labels.ravel()
    spectra = raster(section)
    assert np.mean(train(labelled, PCA_LDA).predict(spectra) == UNKNOWN) < 0.02
    without = train(labelled, PCA_LDA, rows=labelled.labels != training.class_names.index("BC/LP"))
    assert np.mean(without.predict(spectra[truth == 2]) == UNKNOWN) > 0.8


def test_misclassified_pixels_are_black_and_names_stay_text():
    labels = np.zeros((4, 4), int)
    plain, marked = (
        np.mean(
            pixels_of(chemometric_figures.class_image(labels, ["$x^", "b"], truth=truth)).max(
                axis=2
            )
            == 0
        )
        for truth in (labels, np.eye(4, dtype=int))
    )
    assert plain < 0.02 < 0.1 < marked


def test_a_dask_cluster_gives_the_same_results(model, tmp_path):
    distributed = pytest.importorskip("distributed")
    paths = [tmp_path / f"{seed}.npz" for seed in range(3)]
    for seed, path in enumerate(paths):
        write_npz(path, stripes(seed, noise=150))
    files = map_files([*paths, tmp_path / "absent.npz"])
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        *there, failure = classify_files(model, files, cluster.scheduler_address)
        gathered = read_labelled(files[:3], scheduler=cluster.scheduler_address)
    assert "absent.npz" in str(failure)
    for (_, remote), (_, local) in zip(there, classify_files(model, files[:3]), strict=True):
        np.testing.assert_array_equal(remote.labels, local.labels)
        np.testing.assert_array_equal(remote.confidence, local.confidence)
    np.testing.assert_array_equal(gathered.data.intensity, read_labelled(files[:3]).data.intensity)
