from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.output import AsJson, emit, note


class Content(StrEnum):
    SPECTRA = "spectra"
    CLASSES = "classes"
    WHITE_LIGHT = "white-light"


def export(
    file: Annotated[Path, typer.Argument(help="Spectra in any format, or a scan.")],
    out: Annotated[Path, typer.Option(help="Ends in .nxs, .ome.tif, .csv, .png or .npz.")],
    what: Annotated[
        Content | None,
        typer.Option(help="By default a scan's classes in an image, and otherwise spectra."),
    ] = None,
    band: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Make an image of the counts in this band."),
    ] = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Apply a scan's dark and response calibration.")
    ] = False,
    laser_nm: LaserNm = None,
    item: Item = None,
    as_json: AsJson = False,
) -> None:
    """Convert to NeXus NXraman, OME-TIFF, CSV, PNG or NPZ.

    Example: ramanscout export map.wdf --out map.nxs
    """
    from ramanscout.formats import exports
    from ramanscout.formats.outputs import check_output
    from ramanscout.formats.reading import read

    check_output(out, [file])
    data, suffix = read(file, laser_nm=laser_nm, item=item), out.suffix.lower()
    if what is None:
        as_classes = data.class_names and exports.is_scan(data)
        what = (
            Content.CLASSES
            if as_classes and suffix in exports.IMAGE_SUFFIXES and not band
            else Content.SPECTRA
        )
    if what is Content.CLASSES:
        exports.export_classes(out, data)
    elif what is Content.WHITE_LIGHT:
        exports.export_overview(out, data)
    else:
        exports.export(out, exports.corrected(data) if corrected else data, band=band)
    if suffix in (".tif", ".tiff") and not data.pixel_size_um:
        note(f"{file} gives no pixel size, so the image has none.")
    if suffix == ".nxs" and not data.laser_nm:
        note(f"{file} names no laser line, so NeXus has it as NaN. --laser-nm states it.")
    result = {"file": str(out), "content": what.value, "n_spectra": len(data)}
    emit(result, f"Wrote {out} ({what.value}).", as_json)
