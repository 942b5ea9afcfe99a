from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.option_groups import grouped
from ramanscout.cli.output import AsJson, emit, note
from ramanscout.cli.preprocessing_options import preprocessing_options
from ramanscout.errors import InputError

if TYPE_CHECKING:
    from ramanscout.spectra.preprocessing import Preprocessing


@grouped(preprocessing=preprocessing_options)
def explore(
    files: options.Files,
    preprocessing: "Preprocessing",
    out: Annotated[Path, typer.Option(help="Folder for the figures and scores.")] = Path("explore"),
    components: Annotated[int, typer.Option(help="How many principal components.")] = 5,
    clusters: Annotated[
        int | None, typer.Option(help="Also suggest this many clusters, as labels to correct.")
    ] = None,
    resample: options.Resample = False,
    laser_nm: LaserNm = None,
    item: Item = None,
    as_json: AsJson = False,
) -> None:
    """Show a map's principal components. Several maps are joined side by side.

    Example: ramanscout explore map.wdf --crop 600:1800 --out pca
    """
    from ramanscout.mapping import explore as exploring
    from ramanscout.mapping.cohort import map_files
    from ramanscout.mapping.joining import join_maps
    from ramanscout.mapping.results import write_clusters, write_exploration
    from ramanscout.spectra.quality import count_flags

    if clusters is not None and len(files) > 1:
        raise InputError("Clusters are suggested for one map at a time. Name only one.")
    data = join_maps([f.read() for f in map_files(files, laser_nm=laser_nm, item=item)], resample)
    notes = data.metadata.get("notes", [])
    for text in notes:
        note(text)
    found = exploring.explore(
        data, components, preprocessing, max_fit=exploring.THOROUGH_FIT // len(data.axis)
    )
    written = []
    if clusters is not None:
        written = write_clusters(out, exploring.suggest_clusters(found, clusters), data)
    written = write_exploration(out, found, data) + written
    flags = count_flags(found.flags)
    result = {
        "n_spectra": len(data), "explained_variance": found.explained, "flags": flags,
        "blanked": found.blanked, "notes": notes, "files": written,
    }  # fmt: skip
    lines = [
        f"{len(data)} spectra. {options.describe_flags(flags)}",
        "Variance: " + ", ".join(f"PC {pc} {v:.1%}" for pc, v in enumerate(found.explained, 1)),
        f"Wrote {', '.join(path.name for path in written)} in {out}",
    ]
    emit(result, "\n".join(lines), as_json)
