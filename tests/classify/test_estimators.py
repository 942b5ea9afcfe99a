import pickle

import numpy as np
import pytest
from scipy.optimize import nnls as scipy_nnls
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import ramanscout as rs
from ramanscout.classify.discriminant import Boundaries
from ramanscout.classify.heads import svm_boundaries
from ramanscout.classify.nnls import nnls
from ramanscout.errors import InputError

both = pytest.mark.parametrize("kind", [rs.PcaLda, rs.LdaSvm])


def spectra(n_each=20, n_bands=200, n_classes=3, noise=5.0, seed=0):
    labels, place = np.tile(np.arange(n_classes), n_each), np.linspace(0, 1, n_bands)
    centres = (labels[:, None] + 0.5) / n_classes
    signal = 600 + 400 * np.exp(-(((place - centres) / max(0.03, 1 / n_bands)) ** 2))
    return signal + np.random.default_rng(seed).normal(0, noise, signal.shape), labels


@both
def test_works_inside_scikit_learn(kind):
    X, y = spectra()
    with pytest.raises(NotFittedError):
        kind().predict(X)
    assert cross_val_score(kind(), X, y, cv=3).min() == 1
    search = GridSearchCV(kind(axis=np.arange(200.0)), {"unmix": [True, False]}, cv=2).fit(X, y)
    assert clone(search.best_estimator_).get_params()["unmix"]
    assert pickle.loads(pickle.dumps(search.best_estimator_)).score(X.tolist(), y) == 1


@both
@pytest.mark.parametrize(
    ("classes", "unknown"),
    [
        (np.uint8([3, 7, 255]), -1),
        (np.array(["b", "a", "c"], object), "unknown"),
        (np.array([0.0, 1, 2]), -1),
    ],
)
def test_labels_come_back_as_given(kind, classes, unknown):
    X, y = spectra()
    fitted = kind().fit(X.astype(np.uint16), classes[y])
    X[0, 3], X[1] = np.nan, np.roll(X[1], 30)
    assert list(fitted.predict(X)) == [unknown, unknown, *classes[y[2:]]]


@both
@pytest.mark.parametrize("unmix", [True, False])
def test_probabilities_agree_with_the_labels(kind, unmix):
    fitted = kind(unmix=unmix).fit(*spectra(noise=300))
    X = spectra(noise=900, seed=1)[0]
    labels, probabilities = fitted.predict(X), fitted.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1)[labels >= 0], labels[labels >= 0])


@both
@pytest.mark.parametrize(
    ("n_each", "n_bands", "noise"), [(1, 200, 5), (2, 200, 5), (20, 3, 5), (20, 17, 5), (9, 60, 0)]
)
def test_few_spectra_few_bands_and_no_noise(kind, n_each, n_bands, noise):
    fitted = kind().fit(*spectra(n_each, n_bands, noise=noise))
    X, y = spectra(10, n_bands, noise=noise, seed=1)
    assert fitted.score(X, y) >= 0.95
    assert fitted.predict(X[:0]).shape == (0,)


@both
def test_bad_rows_dead_bands_and_unlabelled_rows_are_left_out(kind):
    X, y = spectra()
    given = y.copy()
    X[0], X[1, 5], X[:, 150], given[2] = 0, np.inf, np.nan, -1
    fitted = kind().fit(X, given)
    assert fitted.model_.n_training == 57
    assert list(fitted.predict(X)) == [-1, -1, *y[2:]]


@both
def test_axes_are_matched_or_refused(kind):
    (X, y), axis = spectra(), np.linspace(1800, 600, 200)
    fitted = kind(axis=axis).fit(X, y)
    assert fitted.score(X, y) == 1
    np.testing.assert_array_equal(fitted.predict(X[:, ::-1], axis=axis[::-1]), y)
    with pytest.raises(InputError, match="model's axis"):
        fitted.predict(X, axis=axis + 6)
    with pytest.raises(InputError, match="shape"):
        fitted.predict(X[:, 1:])


@both
def test_intensity_tells_apart_classes_of_one_shape(kind):
    X, y = spectra(40, n_classes=2, noise=0)
    shape = X[0] - 600
    X = np.where(y, 3, 1)[:, None] * (shape + np.random.default_rng(0).normal(0, 3, X.shape))
    fitted = kind(exposure_s=1).fit(X, y)
    np.testing.assert_array_equal(fitted.predict(X / 3, exposure_s=1 / 3), y)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda X, y: (X, 0 * y), "2 to"),
        (lambda X, y: (X, y[1:]), "one label"),
        (lambda X, y: (X, y + 0.5), "whole number"),
        (lambda X, y: (X * (y > 0)[:, None], y), "class 0"),
        (lambda X, y: (X.astype(str), y), "numbers"),
    ],
)
def test_wrong_training_sets_are_explained(change, words):
    with pytest.raises(InputError, match=words):
        rs.PcaLda().fit(*change(*spectra()))


def test_pca_lda_gives_scikit_learns_answers():
    (X, y), new = spectra(50, noise=900), spectra(60, noise=900, seed=1)[0]
    settings = rs.Preprocessing(normalise="vector")
    ours = rs.PcaLda(preprocessing=settings, detect_unknown=False, unmix=False).fit(X, y)
    peer = make_pipeline(PCA(10, svd_solver="full"), LinearDiscriminantAnalysis())
    peer.fit(settings(X).spectra.astype(float), y)
    assert 0.4 < peer.score(settings(new).spectra, np.tile(range(3), 60)) < 0.99
    np.testing.assert_array_equal(ours.predict(new), peer.predict(settings(new).spectra))


@pytest.mark.parametrize("present", [[0, 1], [0, 1, 2, 3], [1, 3]])
def test_svm_margins_match_libsvm(present):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(120, 3)), rng.choice(present, 120)
    svc = SVC(gamma=0.7, decision_function_shape="ovo").fit(points, labels)
    boundaries = svm_boundaries(svc, np.ones((max(present) + 1,) * 2))
    first, second = np.array(present)[list(np.triu_indices(len(present), 1))]
    expected = svc.decision_function(points).reshape(120, -1) * (-1 if len(present) == 2 else 1)
    np.testing.assert_allclose(boundaries.odds(points)[:, first, second], expected, atol=1e-9)
    assert set(boundaries.vote(points)) <= set(present)


def test_a_tied_vote_goes_to_the_largest_sum_of_margins():
    # 0 beats 1, 2 beats 0, and 1 beats 2 by most.
    circle = Boundaries(
        np.zeros((3, 1)),
        np.array([1.0, -1, 5]),
        np.empty((0, 1)),
        np.empty(0, int),
        np.empty((0, 3)),
        0.0,
    )
    assert circle.vote(np.zeros((1, 1))) == [1]


def test_nnls_matches_scipy():
    rng = np.random.default_rng(0)
    for size in rng.integers(1, 9, 200):
        design, observed = rng.normal(size=(12, size)) + 2, rng.normal(size=12) + 1
        found = nnls(design.T @ design, design.T @ observed)
        np.testing.assert_allclose(found, scipy_nnls(design, observed)[0], atol=1e-6)


@pytest.mark.parametrize("name", ["sugars", "plastics"])
def test_a_real_class_left_out_is_unknown(data, name):
    found = rs.read(data / "spectra" / f"{name}.npz")
    for out in found.labels == np.unique(found.labels)[:, None]:
        fitted = rs.PcaLda().fit(found.intensity[~out], found.labels[~out])
        assert np.mean(fitted.predict(found.intensity[out]) == -1) >= 0.9


@both
def test_short_real_exposures_are_not_unknown(data, kind):
    slow, fast = (rs.read(data / "spectra" / f"{name}.npz") for name in ("sugars", "sugars_fast"))
    assert kind().fit(slow.intensity, slow.labels).score(fast.intensity, fast.labels) >= 0.95


@pytest.mark.parametrize(
    ("classes", "gap"),
    [("abc", None), ("abc", np.nan), ("abc", ""), ([0, 1, 2], None), ([0, 1, 2], np.nan)],
)
def test_empty_cells_among_the_labels_are_no_class(classes, gap):
    X, y = spectra()
    labels = [gap if row % 4 == 0 else classes[label] for row, label in enumerate(y)]
    model = rs.PcaLda().fit(X, labels)
    assert model.classes_.tolist() == list(classes)
    assert model.model_.n_training == 45


def test_a_cube_and_a_label_image_need_no_reshaping():
    X, y = spectra()
    cube, image = X.reshape(6, 10, -1), y.reshape(6, 10).astype(np.uint64)
    found = rs.PcaLda().fit(cube, image).predict(cube)
    assert found.dtype == np.int64
    np.testing.assert_array_equal(found, image)


def test_many_spectra_give_the_same_model_in_chunks(monkeypatch):
    X, y = spectra()
    X[7, 90], X[11, 3] = 9000, np.nan
    whole = rs.PcaLda().fit(X, y).assess(X)
    monkeypatch.setattr("ramanscout.spectra.chunks.CACHED_VALUES", 3 * 200)
    monkeypatch.setattr("ramanscout.spectra.chunks.CHUNK_VALUES", 7 * 200)
    parts = rs.PcaLda().fit(X, y).assess(X)
    np.testing.assert_array_equal(parts.flags, whole.flags)
    np.testing.assert_allclose(parts.scores, whole.scores, atol=1e-3)
