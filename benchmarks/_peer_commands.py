"""The analysis commands as a script on pybaselines, scikit-learn and matplotlib would do them.

Arguments: the command, a folder for its results, then the maps.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from benchmarks._chem_peers import pca_lda, quickest_preprocessing


def _processed(spectra):
    blocks = np.array_split(spectra, len(spectra) // 256 + 1)
    return np.concatenate([quickest_preprocessing(block) for block in blocks])


def _labelled(paths):
    labels = [np.load(path.with_suffix(".npy")) for path in paths]
    spectra = [np.load(path)["spectra"][it >= 0] for path, it in zip(paths, labels, strict=True)]
    return _processed(np.concatenate(spectra)), np.concatenate([it[it >= 0] for it in labels])


def _figure(path, images, curves=()):
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    panels = figure.subplots(len(images), 1 + bool(len(curves)), squeeze=False)
    for axes, image in zip(panels[:, 0], images, strict=True):
        axes.imshow(image)
    for axes, curve in zip(panels[:, -1], curves, strict=False):
        axes.plot(curve)
    figure.savefig(path, dpi=160)


def explore(folder, paths):
    cube = np.hstack([np.load(path)["spectra"] for path in paths])
    scores = (pca := PCA(5)).fit_transform(_processed(cube.reshape(-1, cube.shape[-1])))
    _figure(folder / "peer.png", scores.T.reshape(5, *cube.shape[:2]), pca.components_)


def train(folder, paths):
    pca, lda = pca_lda().fit(*_labelled(paths))
    slopes = lda.coef_ @ pca.components_
    np.savez(folder / "peer.npz", slopes=slopes, offsets=lda.intercept_ - slopes @ pca.mean_)


def validate(folder, paths):
    from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

    splits = StratifiedShuffleSplit(200, test_size=1 / 3, random_state=0)
    print(cross_val_score(pca_lda(), *_labelled(paths), cv=splits).mean())


def classify(folder, paths):
    model = np.load(folder / "peer.npz")
    for path in paths:
        cube = np.load(path)["spectra"]
        odds = _processed(cube.reshape(-1, cube.shape[-1])) @ model["slopes"].T + model["offsets"]
        _figure(folder / "peer.png", [odds.argmax(axis=1).reshape(cube.shape[:2])])


if __name__ == "__main__":
    command, folder, *paths = sys.argv[1:]
    globals()[command](Path(folder), list(map(Path, paths)))
