"""Each public function, from small to ten times the usual size.

``read`` is timed in reading.py, ``write_report`` in reports.py, ``run_scan`` in scanning.py and
the samplers' points in scout.py and slads.py.
"""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import ramanscout as rs
from benchmarks import _chem_peers as peers
from benchmarks._inputs import SIZES, USUAL, cube_of, marked, write_maps
from benchmarks.harness import Row, best_seconds, seconds_of
from ramanscout.formats.sampler_file import save_sampler_model
from ramanscout.sampling.scout.network import default_model
from ramanscout.scan.plan_file import amend, load_plan
from ramanscout.virtual.process import virtual_process

PEER_VALUES = 600_000
"""Peers that work spectrum by spectrum are given this many values, and their time is scaled."""


def _peak_mb(job: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _row(what: str, job: Callable[[], object], peer: str = "", peer_s: float = 0) -> Row:
    """The job is run three times: twice for its time, and once for its memory."""
    seconds = min(seconds_of(job), seconds_of(job))
    ours = f"{_time(seconds)}, {_peak_mb(job):.0f} MB"
    if not peer:
        return Row(what, ours)
    ratio = peer_s / seconds
    return Row(what, f"{ours} ({ratio:.1f}x)", f"{peer}: {_time(peer_s)}", "2x", ratio >= 2)


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1e3:.1f} ms"


def _scaled_s(job: Callable[[np.ndarray], object], spectra: np.ndarray) -> float:
    part = spectra[: PEER_VALUES // spectra.shape[1]]
    job(part[:2])
    return seconds_of(lambda: job(part)) * len(spectra) / len(part)


def _tuned_lda_svm():
    grid = {"C": [1, 100], "gamma": [0.01, 0.1]}
    return make_pipeline(LinearDiscriminantAnalysis(), GridSearchCV(SVC(), grid))


def _array_rows(title: str, cube: np.ndarray, labels: np.ndarray) -> Iterator[Row]:
    spectra, known = cube.reshape(labels.size, -1), labels >= 0
    despike_s = _scaled_s(peers.ramanspy_despike, spectra)
    yield _row(f"despike, {title}", lambda: rs.despike(cube), "RamanSPy", despike_s)
    preprocess_s = _scaled_s(peers.quickest_preprocessing, spectra)
    process = rs.Preprocessing()
    yield _row(f"Preprocessing, {title}", lambda: process(spectra), "pybaselines", preprocess_s)
    raw, y, processed = spectra[known], labels[known], process(spectra[known]).spectra
    for ours, peer in ((rs.PcaLda(), peers.pca_lda()), (rs.LdaSvm(), _tuned_lda_svm())):
        name = type(ours).__name__
        fit_s = best_seconds(lambda peer=peer: peer.fit(processed, y), 1)
        fit_s += preprocess_s * known.mean()
        yield _row(f"{name}.fit, {title}", lambda m=ours: m.fit(raw, y), "scikit-learn", fit_s)
        use_s = _scaled_s(peer.predict, processed) / known.mean() + preprocess_s
        yield _row(f"{name}.predict, {title}", lambda m=ours: m.predict(spectra), "the same", use_s)


def bench_arrays() -> Iterator[Row]:
    """Made-up maps, a fifth labelled; peers' times include their quickest preprocessing."""
    list(_array_rows("", cube_of(USUAL)[:20], marked(USUAL)[:20].ravel()))
    for title, size in SIZES.items():
        yield from _array_rows(title, cube_of(size), marked(size).ravel())


def _file_rows(title: str, path: Path) -> Iterator[Row]:
    data, folder = rs.read(path), path.parent
    labels_path, model_path = path.with_suffix(".json"), folder / "model.h5"
    yield _row(f"read_regions, {title}", lambda: rs.read_regions(labels_path, data.shape))
    labels = rs.read_regions(labels_path, data.shape).labels.ravel()
    model = rs.PcaLda(axis=data.axis).fit(
        data.block[np.flatnonzero(labels >= 0)], labels[labels >= 0]
    )
    yield _row(f"save_model, {title}", lambda: rs.save_model(model, model_path))
    yield _row(f"load_model, {title}", lambda: rs.load_model(model_path))
    in_nm = replace(data, axis=1e7 / (1e7 / 785 - data.axis), axis_unit="nm", laser_nm=785.0)
    yield _row(f"to_raman_shift, {title}", lambda: rs.to_raman_shift(in_nm))
    for suffix in (".npz", ".csv") if len(data.axis) <= USUAL.n_bands else (".npz",):
        with tempfile.TemporaryDirectory() as name:
            fresh = (Path(name) / f"{number}{suffix}" for number in range(3))
            peer = ("numpy", _savetxt_s(data, folder)) if suffix == ".csv" else ()
            yield _row(
                f"export to {suffix}, {title}", lambda f=fresh: rs.export(next(f), data), *peer
            )


def _savetxt_s(data: rs.Spectra, folder: Path) -> float:
    return _scaled_s(lambda part: np.savetxt(folder / "a.csv", part, "%.9g", ","), data.intensity)


def bench_files() -> Iterator[Row]:
    """Models, labels and exports of the same maps."""
    for title, size in SIZES.items():
        with tempfile.TemporaryDirectory() as name:
            yield from _file_rows(title, write_maps(Path(name), size)[0])


def bench_samplers() -> Iterator[Row]:
    """From make_sampler, through 500 points, to the reconstruction."""

    def start(name: str, labels: np.ndarray) -> None:
        sampler = rs.make_sampler(name, shape=labels.shape, n_classes=int(labels.max()) + 1)
        for _ in range(500):
            pixel = sampler.ask()
            sampler.tell(pixel, int(labels[pixel]))
        sampler.reconstruction()

    for side, n_classes in ((128, 3), (405, 3), (128, 30)):
        labels = np.add(*np.indices((side, side)) // 20) % n_classes
        for name in ("scout", "slads", "rowlands", "halton"):
            what = f"{name}, {side} x {side}, {n_classes} classes"
            yield _row(what, lambda name=name, labels=labels: start(name, labels))
    with tempfile.TemporaryDirectory() as folder:
        save_sampler_model(default_model(), path := Path(folder) / "scout.h5")
        yield _row("load_sampler_model", lambda: rs.load_sampler_model(path))


def bench_scan_files() -> Iterator[Row]:
    """Scans by slads on the virtual microscope, of 250 points and ten times as many."""
    with tempfile.TemporaryDirectory() as name, virtual_process(Path(name)) as plan_path:
        for until in ("1.5%", "15%"):
            plan = amend(load_plan(plan_path), sampling={"sampler": "slads", "until": until})
            path = rs.run_scan(plan, Path(name) / f"{until[:-1]}.h5").path
            yield _row(f"open_scan, {until} of 128 x 128", lambda p=path: rs.open_scan(p).summary())
            more = (f"{float(until[:-1]) + step / 10:.1f}%" for step in (1, 2, 3))
            what = f"resume_scan from {until}, for 16 more points"
            yield _row(what, lambda p=path, more=more: rs.resume_scan(p, until=next(more)))
