"""What a file holds, as facts that print well and suit JSON."""

from pathlib import Path
from typing import Any

import numpy as np

from ramanscout.formats.faults import reading_file
from ramanscout.formats.identify import hdf5_format, identify
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.reading import read
from ramanscout.spectra.dataset import Spectra


def describe(
    path: StrPath, *, laser_nm: float | None = None, item: int | None = None
) -> dict[str, Any]:
    """Describe spectra, a scan or a classifier."""
    path = Path(path)
    with reading_file(path):
        kind = identify(path)
    if kind == "hdf5" and hdf5_format(path) == "ramanscout-model":
        from ramanscout.formats.model_file import load_model

        return {"file": str(path), "format": "RamanScout model"} | describe_model(load_model(path))
    if kind == "scan":
        from ramanscout.formats.scan_file import open_scan

        scan = open_scan(path)
        return describe_spectra(scan.spectra) | {"format": "RamanScout scan"} | scan.summary()
    return describe_spectra(read(path, laser_nm=laser_nm, item=item))


def describe_spectra(data: Spectra) -> dict[str, Any]:
    """Nothing here reads the counts, so a large map is described at once."""
    facts: dict[str, Any] = {
        "file": data.source,
        "format": data.metadata.get("format"),
        "n_spectra": len(data),
        "n_bands": len(data.axis),
        "axis_first": float(data.axis[0]),
        "axis_last": float(data.axis[-1]),
        "axis_unit": data.axis_unit,
        "shape": data.shape,
        "pixel_size_um": data.pixel_size_um,
        "has_positions": data.positions_um is not None,
        "white_light_image": data.overview.image.shape[:2] if data.overview else None,
        "laser_nm": data.laser_nm,
        "exposure_s": None if data.exposure_s is None else np.median(data.exposure_s).item(),
        "items": data.metadata.get("items"),
        "notices": [data.metadata["notice"]] if "notice" in data.metadata else [],
    }
    if len(data) < data.metadata.get("planned_spectra", 0):
        planned = data.metadata["planned_spectra"]
        facts["notices"].append(f"Interrupted after {len(data)} of {planned} spectra.")
    if data.labels is not None:
        counts = np.bincount(data.labels[data.labels >= 0], minlength=len(data.class_names))
        facts["classes"] = dict(zip(data.class_names, counts.tolist(), strict=True))
    if data.groups is not None:
        facts["n_groups"] = len(np.unique(data.groups))
    return facts


def describe_model(model: Any) -> dict[str, Any]:
    return {
        "classifier": model.kind,
        "class_names": list(model.class_names),
        "n_training": model.n_training,
        "classifier_error": model.error,
        "n_bands": len(model.axis),
        "axis_first": float(model.axis[0]),
        "axis_last": float(model.axis[-1]),
        "axis_unit": model.axis_unit,
        "exposure_s": model.exposure_s,
        "gives_shares": model.gives_shares,
        "parameters": model.parameters,
        "preprocessing": vars(model.preprocessing),
    }
