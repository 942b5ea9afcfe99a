from pathlib import Path
from typing import Annotated, Any

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError


def classify(
    files: options.Files,
    model: Annotated[Path, typer.Option(help="A model file from train.")],
    out: Annotated[Path, typer.Option(help="Folder for the class images.")] = Path("classes"),
    labels: Annotated[
        list[Path] | None,
        typer.Option(help="Known labels, once for each file. Misclassified pixels turn black."),
    ] = None,
    labels_size: options.LabelsSize = None,
    images: Annotated[
        list[Path] | None,
        typer.Option(
            "--image", help="An H&E or other image of the mapped area, once for each file."
        ),
    ] = None,
    table: Annotated[
        bool, typer.Option("--csv", help="Also write a row for each spectrum.")
    ] = False,
    correct_drift: Annotated[bool, typer.Option(help="Undo a shift against the model.")] = True,
    exposure_s: options.ExposureS = None,
    resample: options.Resample = False,
    laser_nm: LaserNm = None,
    item: Item = None,
    scheduler: options.Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Apply a model to maps and write their class images. A bad file does not stop the others.

    Example: ramanscout classify c.wdf --model model.h5 --out classes
    """
    from ramanscout.formats.model_file import load_model
    from ramanscout.mapping.cohort import classify_files, map_files
    from ramanscout.mapping.results import output_stems, summarise, true_labels, write_class_map

    if images and len(images) != len(files):
        raise InputError(f"There are {len(files)} files but {len(images)} --image. Give one each.")
    maps = map_files(files, labels, options.image_shapes(labels_size), laser_nm, item, exposure_s)
    loaded, results, failures = load_model(model), [], []
    outcomes = classify_files(
        loaded, maps, scheduler, resample=resample, correct_drift=correct_drift
    )
    for index, (outcome, stem) in enumerate(zip(outcomes, output_stems(files), strict=True)):
        try:
            if isinstance(outcome, InputError):
                raise outcome
            data, found = outcome
            regions = maps[index].regions(data)
            truth = true_labels(loaded, data, regions) if regions else None
            image = images[index] if images else None
            written = write_class_map(out / stem, loaded, data, found, truth, image, table)
        except InputError as error:
            failures.append(str(error))
        else:
            summary = summarise(loaded, data, found, truth)
            results.append({"file": files[index], **summary, "files": written})
    if results:
        text = "\n\n".join([*map(_describe, results), options.RESEARCH_ONLY])
        emit(
            {"class_names": loaded.class_names, "maps": results, "failures": failures},
            text,
            as_json,
        )
    if failures:
        raise InputError("\n".join(failures))


def _describe(result: dict[str, Any]) -> str:
    from ramanscout.report.wording import percent

    n, width = result["n_spectra"], max(map(len, result["counts"]))
    lines = [f"{result['file']}: {n} spectra. {options.describe_flags(result['flags'])}"]
    lines += [f"  {name:<{width}}  {k:>8}  {k / n:6.1%}" for name, k in result["counts"].items()]
    if result["agreement"] is not None:
        lines.append(f"Agrees with {percent(result['agreement'])} of the labelled spectra.")
    return "\n".join([*lines, *result["notes"], f"Wrote {', '.join(map(str, result['files']))}"])
