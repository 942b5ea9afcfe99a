"""One self-contained page for a scan or a map."""

from os import PathLike
from pathlib import Path
from typing import Any

from ramanscout.classify.model import Model
from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.identify import identify
from ramanscout.formats.model_file import load_model
from ramanscout.formats.outputs import StrPath, atomic_write, check_output
from ramanscout.formats.reading import read
from ramanscout.report.page import Report


def build_report(
    source: StrPath,
    *,
    model: Model | StrPath | None = None,
    resample: bool = False,
    laser_nm: float | None = None,
    item: int | None = None,
) -> Report:
    """Report on a scan, or on other spectra: classified with ``model``, else explored by PCA."""
    source = Path(source)
    with reading_file(source):
        is_scan = identify(source) == "scan"
    if is_scan:
        from ramanscout.formats.scan_file import open_scan
        from ramanscout.report.scan_report import scan_report

        if model is not None:
            raise InputError(f"{source} is a scan, and holds its own model. Leave out --model.")
        return scan_report(open_scan(source))

    from ramanscout.report.map_report import map_report

    if isinstance(model, str | PathLike):
        model = load_model(model)
    data = read(source, laser_nm=laser_nm, item=item)
    return map_report(data, getattr(model, "model_", model), resample)


def write_report(
    source: StrPath,
    out: StrPath,
    *,
    tables: StrPath | None = None,
    video: StrPath | None = None,
    **options: Any,
) -> Report:
    """Write the page, and if asked its tables to a folder and a scan's video to a GIF.

    ``options`` are those of ``build_report``.
    """
    for path, suffixes in ((out, (".html", ".htm")), (video, (".gif",))):
        if path and check_output(path, [source]).suffix.lower() not in suffixes:
            raise InputError(f"{path}: end the name in {suffixes[0]}.")
    report = build_report(source, **options)
    if video and report.video is None:
        raise InputError(f"{source} is no scan with a map, so it has no video. Leave out --video.")
    report.save(out)
    if tables:
        report.save_tables(tables)
    if video and report.video:
        with atomic_write(video) as temporary:
            temporary.write_bytes(report.video)
    return report
