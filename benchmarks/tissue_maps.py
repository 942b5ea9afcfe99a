"""From a file of the tissue paper's size to its class image."""

import tempfile
import time
from pathlib import Path

import numpy as np

import ramanscout as rs
from benchmarks import _chem_peers as peers
from benchmarks.harness import Row, best_seconds, run_command
from ramanscout.classify.recipe import Recipe
from ramanscout.formats.blocks import LazyRows
from ramanscout.formats.class_images import write_class_image
from ramanscout.formats.grids import raster_pixels, to_image
from ramanscout.formats.labels_file import write_labels
from ramanscout.formats.numpy_files import write_npz
from ramanscout.formats.regions import read_regions
from ramanscout.mapping.classification import classify_map
from ramanscout.mapping.training import labelled_set, train
from ramanscout.virtual.tissue import tissue_specimen

TILE = (100, 115)
SHAPE = (300, 460)
N_LABELLED = 6500


class _Tiled(LazyRows):
    """One simulated section, repeated, so that a huge file can be written without holding it."""

    def __init__(self, tile, pixels):
        self.tile, self.index = tile, (pixels % TILE) @ (TILE[1], 1)
        self.shape = (len(pixels), tile.shape[1])

    def read_runs(self, starts, stops):
        return np.concatenate(
            [self.tile[self.index[a:b]] for a, b in zip(starts, stops, strict=True)]
        )


def _write(path, specimen, tile, shape):
    pixels = raster_pixels(shape)
    write_npz(path, rs.Spectra(_Tiled(tile, pixels), specimen.axis, shape=shape, pixels=pixels))


def _ours(folder):
    data = rs.read(folder / "map.npz")
    model = train(
        labelled_set([(data, read_regions(folder / "labels.json", SHAPE))]), Recipe.pca_lda()
    )
    image = to_image(data, classify_map(model, data).labels, -2)
    write_class_image(folder / "ours.png", image, model.class_names)
    return image


def _theirs(folder, labels, names):
    spectra = np.load(folder / "map.npz")["spectra"].reshape(labels.size, -1)
    blocks = np.array_split(spectra, len(spectra) // 256)
    processed = np.concatenate([peers.quickest_preprocessing(block) for block in blocks])
    known = labels.ravel() >= 0
    image = peers.pca_lda().fit(processed[known], labels.ravel()[known]).predict(processed)
    write_class_image(folder / "theirs.png", image.reshape(SHAPE), names)
    return image.reshape(SHAPE)


def bench_throughput():
    """138,000 x 1340 simulated spectra, 6,500 labelled: read, preprocess, fit, classify, write."""
    specimen = tissue_specimen(TILE)
    tile, truth = peers.raster(specimen), np.tile(specimen.labels, np.floor_divide(SHAPE, TILE))
    marked, labels = specimen.labelled_spectra(10 * N_LABELLED), np.full(SHAPE, -1)
    labels[tuple(marked.pixels[:N_LABELLED].T)] = marked.labels[:N_LABELLED]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write(folder / "map.npz", specimen, tile, SHAPE)
        write_labels(folder / "labels.json", labels, specimen.class_names)
        ours_s, start = best_seconds(lambda: _ours(folder), 2), time.perf_counter()
        theirs = _theirs(folder, labels, specimen.class_names)
        peer_s = time.perf_counter() - start
        ratio = peer_s / ours_s
        peer = f"{peer_s:.1f} s ({labels.size / peer_s:,.0f} a second)"
        yield Row("Time, imports aside", f"{ours_s:.2f} s ({ratio:.1f}x)", peer, "10x", ratio >= 10)
        errors = (f"{np.mean(image != truth):.2%}" for image in (_ours(folder), theirs))
        yield Row("Pixels unlike the truth", *errors)

        model, map_path = folder / "model.h5", folder / "map.npz"
        train_s, train_mb, _ = run_command(
            "train", map_path, "--labels", folder / "labels.json", "--out", model
        )
        small_s, small_mb, _ = run_command("classify", map_path, "--model", model, "--out", folder)
        peak_mb = max(train_mb, small_mb)
        ours = f"{train_s:.1f} s + {small_s:.1f} s, {peak_mb:.0f} MB"
        yield Row(
            "The commands train and classify, with figures", ours, "", "under 1 GB", peak_mb < 1000
        )
        _write(folder / "big.npz", specimen, tile, (5 * SHAPE[0], 2 * SHAPE[1]))
        big_s, big_mb, _ = run_command(
            "classify", folder / "big.npz", "--model", model, "--out", folder
        )
        ours = f"{big_s:.1f} s ({big_s / small_s:.1f}x), {big_mb:.0f} MB against {small_mb:.0f} MB"
        met = big_s <= 11 * small_s and big_mb < 1.25 * small_mb
        yield Row("classify, ten times the size", ours, "", "time in proportion, memory flat", met)


def bench_ramanspy():
    """RamanSPy's own steps, which are slower than the pipeline that is the peer above."""
    spectra = peers.raster(tissue_specimen((32, 32)))
    ours_s = best_seconds(lambda: rs.Preprocessing()(spectra))
    peer_s = best_seconds(lambda: peers.ramanspy_preprocessing(spectra), 2)
    ours, peer = (f"{len(spectra) / seconds:,.0f} a second" for seconds in (ours_s, peer_s))
    what = "Despike, smooth, baseline, normalise"
    yield Row(what, f"{ours} ({peer_s / ours_s:.0f}x)", peer, "10x", peer_s >= 10 * ours_s)
