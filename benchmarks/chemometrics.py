"""Preprocessing, classifiers, unknowns, shares and drift, beside scikit-learn."""

import time
import warnings

import numpy as np
from scipy.signal import find_peaks
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    GroupKFold,
    StratifiedShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import ramanscout as rs
from benchmarks import _chem_peers as peers
from benchmarks.harness import Row, best_seconds, data
from ramanscout.classify.drift import measure_drift
from ramanscout.classify.examples import prepare
from ramanscout.classify.recipe import Recipe
from ramanscout.classify.validation import random_hold_outs
from ramanscout.mapping.training import labelled_set
from ramanscout.mapping.validation import validate
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.tissue import tissue_spectra

SETS = ("biomolecules", "plastics", "pork_fat", "sugars", "sugars_fast", "tablets")
MAPS = ("bladder", "emulsion", "streamline", "thp1_cell", "witec_scan")


def _labelled(name):
    found = tissue_spectra() if name == "tissue" else rs.read(data() / "spectra" / f"{name}.npz")
    return found.intensity, found.labels, found.groups


def _powder_model(**options):
    training = particle_specimen(seed=1).labelled_spectra(500, n_frames=30)
    estimator = rs.LdaSvm(axis=training.axis, exposure_s=training.exposure_s, **options)
    return estimator.fit(training.intensity, training.labels).model_, training


def bench_one_spectrum():
    """One simulated 1340-band spectrum a call; ours also despikes, unmixes and finds unknowns."""
    model, training = _powder_model()
    reader, spectra = model.reader(), particle_specimen().labelled_spectra(300).intensity
    spectra = spectra[model.assess(spectra).flags == 0]
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
    peer = make_pipeline(lda, SVC()).fit(
        rs.Preprocessing()(training.intensity).spectra, training.labels
    )
    ours_s = best_seconds(lambda: [reader(x, 0.5) for x in spectra]) / len(spectra)

    def through_peers(ball):
        return [
            peer.predict(peers.same_preprocessing(x, model.pipeline, ball)[None])[0]
            for x in spectra
        ]

    balls = peers.skimage_ball, peers.scipy_ball
    peer_s = min(best_seconds(lambda ball=ball: through_peers(ball)) for ball in balls) / len(
        spectra
    )
    ratio = peer_s / ours_s
    yield Row(
        "Preprocess and classify",
        f"{ours_s * 1e6:.0f} us ({ratio:.0f}x)",
        f"{peer_s * 1e6:.0f} us",
        "10x",
        ratio >= 10,
    )
    same = np.mean(np.equal([reader(x, 0.5).label for x in spectra], through_peers(balls[0])))
    yield Row(f"Same label, of {len(spectra)}", f"{same:.1%}", "", "100%", same == 1)
    theirs = np.array([peers.same_preprocessing(x, model.pipeline) for x in spectra])
    gap = np.abs(rs.Preprocessing()(spectra).spectra - theirs).max() / theirs.max()
    yield Row("Largest difference between preprocessed spectra, of the tallest band", f"{gap:.0e}")


def bench_hold_outs():
    """200 random thirds of 6,500 simulated tissue spectra; the peer is given them preprocessed."""
    spectra, labels, _ = _labelled("tissue")
    recipe, found = Recipe.pca_lda(), []

    def ours():
        found.append(random_hold_outs(prepare(spectra, labels, recipe.preprocessing), recipe))

    ours_s = best_seconds(ours, 2)
    processed, start = rs.Preprocessing()(spectra).spectra, time.perf_counter()
    splits = StratifiedShuffleSplit(200, test_size=1 / 3, random_state=0)
    scores = cross_val_score(peers.pca_lda(), processed, labels, cv=splits)
    peer_s = time.perf_counter() - start
    ratio, accuracy = peer_s / ours_s, found[-1].accuracy[0]
    yield Row("Time", f"{ours_s:.2f} s ({ratio:.0f}x)", f"{peer_s:.1f} s", "10x", ratio >= 10)
    yield Row(
        "Accuracy (simulated)",
        f"{accuracy:.2%}",
        f"{scores.mean():.2%}",
        "97.7%",
        accuracy >= 0.977,
    )


def bench_tissue():
    """6,500 simulated spectra of ten patients, each held out in turn; unknown counts as wrong."""
    headline = validate(labelled_set([(tissue_spectra(), None)]), Recipe.pca_lda(), 1).headline
    accuracy, low, high = headline.accuracy
    yield Row(
        "Accuracy (simulated)",
        f"{accuracy:.2%} ({low:.2%} to {high:.2%})",
        "",
        "97.7%",
        accuracy >= 0.977,
    )


def _struck(cube, deviation, seed):
    """For us and the peer: whether each ray is gone, and the height that the worst band kept."""
    clean = cube.reshape(-1, cube.shape[-1])
    rng, rays = np.random.default_rng(seed), np.zeros_like(clean)
    rows = rng.choice(len(clean), len(clean) // 3, replace=False)
    for row, width in zip(rows, rng.integers(1, 6, len(rows)), strict=True):
        start = rng.integers(clean.shape[1] - width + 1)
        rays[row, start : start + width] = 10 * deviation[start : start + width].mean()
    ours = rs.despike((clean + rays).reshape(cube.shape)).reshape(clean.shape)
    results, spared = (ours, peers.whitaker_hayes(clean + rays)), ~rays.any(axis=1)
    gone = [((np.abs(r - clean) < 3 * deviation) | (rays == 0)).all(axis=1)[rows] for r in results]
    return gone, [_band_heights(result[spared], clean[spared]) for result in results]


def bench_rays():
    """Five draws of flat rays in a third of the spectra: 1 to 5 bands, 10 residuals of 10 PCs."""
    removed, kept = {}, []
    for name in MAPS:
        cube = np.load(data() / "maps" / f"{name}.npz")["spectra"].astype(float)
        clean = cube.reshape(-1, cube.shape[-1])
        pca = PCA(10, svd_solver="covariance_eigh").fit(clean)
        deviation = (clean - pca.inverse_transform(pca.transform(clean))).std(axis=0)
        gone, heights = zip(*(_struck(cube, deviation, seed) for seed in range(5)), strict=True)
        removed[name], kept = np.hstack(gone), [*kept, *heights]
    for name, gone in (removed | {"All maps": np.hstack(list(removed.values()))}).items():
        ours, theirs = gone.mean(axis=1)
        yield Row(f"{name}: rays removed", f"{ours:.2%}", f"{theirs:.1%}", "99%", ours >= 0.99)
    ours, theirs = np.min(kept, axis=0)
    what = "Mean height kept by the worst real band"
    yield Row(what, f"{ours:.1%}", f"{theirs:.1%}", "98%", ours >= 0.98)


def _band_heights(cleaned, original):
    mean = original.mean(axis=0)
    peaks, _ = find_peaks(mean, prominence=0.05 * np.ptp(mean))
    return (1 - (mean - cleaned.mean(axis=0))[peaks] / (mean[peaks] - mean.min())).min()


def bench_unknowns():
    """PcaLda with each class left out in turn, and with groups held out."""
    for name, limit in (("sugars", 0.2), ("plastics", 0.1), ("tissue", 0.02)):
        spectra, labels, groups = _labelled(name)
        title = "simulated tissue" if name == "tissue" else name
        worst = min(
            np.mean(rs.PcaLda().fit(spectra[~out], labels[~out]).predict(spectra[out]) == -1)
            for out in labels == np.unique(labels)[:, None]
        )
        yield Row(
            f"{title}: unknown, of the hardest class left out",
            f"{worst:.1%}",
            "",
            "90%",
            worst >= 0.9,
        )
        folds = GroupKFold(min(5, len(np.unique(groups))))
        share = np.mean(
            cross_val_predict(rs.PcaLda(), spectra, labels, groups=groups, cv=folds) == -1
        )
        yield Row(
            f"{title}: known called unknown",
            f"{share:.1%}",
            "",
            f"at most {limit:.0%}",
            share <= limit,
        )
    (slow, labels, _), (fast, truth, _) = _labelled("sugars"), _labelled("sugars_fast")
    for kind in (rs.PcaLda, rs.LdaSvm):
        found = kind(exposure_s=5).fit(slow, labels).predict(fast, exposure_s=0.5)
        share, right = np.mean(found == -1), np.mean(found == truth)
        what = f"{kind.__name__}, sugars to sugars_fast: unknown"
        yield Row(what, f"{share:.1%} ({right:.1%} right)", "", "at most 5%", share <= 0.05)


def bench_accuracy():
    """Folds of whole groups, peers on our preprocessing; in brackets, unknown counts as wrong."""
    bare = rs.Preprocessing(baseline="none", normalise="none")
    for name, steps in [*((name, rs.Preprocessing()) for name in SETS), ("tablets", bare)]:
        spectra, labels, groups = _labelled(name)
        folds = list(GroupKFold(min(5, len(np.unique(groups)))).split(spectra, labels, groups))
        processed = steps(spectra).spectra.astype(float)
        # Smoothed spectra lose nothing by thinning, and shrinkage LDA's time goes as bands cubed.
        thinned = processed[:, :: max(1, processed.shape[1] // 1000)]
        pairs = (rs.PcaLda, peers.pca_lda(), processed), (rs.LdaSvm, peers.shrinkage_lda(), thinned)
        for kind, peer, given in pairs:
            forced, cautious = (
                np.mean(cross_val_predict(ours, spectra, labels, cv=folds) == labels)
                for ours in (kind(preprocessing=steps, detect_unknown=on) for on in (False, True))
            )
            with warnings.catch_warnings(action="ignore"):
                theirs = np.mean(cross_val_predict(peer, given, labels, cv=folds) == labels)
            ours = f"{forced:.1%} ({cautious:.1%})"
            what = f"{name}{' (no baseline, not normalised)' * (steps == bare)}, {kind.__name__}"
            yield Row(what, ours, f"{theirs:.1%}", "no worse", forced >= theirs)


def bench_edges():
    """A full raster of the demo's simulated powder; the peer is LDA-SVM without unmixing."""
    specimen = particle_specimen()
    spectra, truth = peers.raster(specimen), specimen.labels.ravel()
    errors = [
        np.mean(
            _powder_model(unmix=on)[0].predict(spectra, exposure_s=specimen.exposure_s) != truth
        )
        for on in (True, False)
    ]
    yield Row("Pixels unlike the class at their centre", *(f"{error:.2%}" for error in errors))


def bench_drift():
    """Twenty short exposures of the simulated powder, moved by whole detector pixels."""
    model, spectra = _powder_model()[0], particle_specimen().labelled_spectra(20).intensity
    for pixels in (1, -4, 12):
        drift = measure_drift(model, np.roll(spectra, pixels, axis=1))
        yield Row(f"Shift of {pixels} pixels", f"{drift.shift_bands:.2f} measured")
