"""The report, on a scan and on a map."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, run_command
from ramanscout.formats.model_file import load_model


def bench_report() -> Iterator[Row]:
    """`report` as a fresh process, on the demo's scan and on a generated map."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_command("demo", "--out", folder, "--until", "6%")
        model, truth = load_model(folder / "model.h5"), np.load(folder / "truth.npy")
        counts = model.class_counts[np.tile(truth, (2, 2))]
        cube = np.random.default_rng(0).poisson(counts.clip(0)).astype(np.float32)
        np.savez(folder / "map.npz", spectra=cube, axis=model.axis[model.bands])
        for what, arguments in {
            "a scan of 128 x 128": [folder / "scan.h5"],
            "a map of 256 x 256 x 1340, classified": [
                folder / "map.npz",
                "--model",
                folder / "model.h5",
            ],
        }.items():
            seconds, peak_mb, _ = run_command("report", *arguments, "--out", folder / "a.html")
            page_mb = (folder / "a.html").stat().st_size / 1e6
            yield Row(
                f"Report on {what}", f"{seconds:.1f} s, {peak_mb:.0f} MB; page {page_mb:.1f} MB"
            )
