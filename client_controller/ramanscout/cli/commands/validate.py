from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.output import AsJson, emit, note


def validate(
    files: options.Files,
    repeats: Annotated[int, typer.Option(help="Random one-third hold-outs.")] = 200,
    seed: Annotated[int, typer.Option(min=0, help="For the random hold-outs.")] = 0,
    figure: Annotated[
        Path | None, typer.Option(help="A PNG file for the confusion matrix.")
    ] = None,
    labels: options.Labels = None,
    labels_size: options.LabelsSize = None,
    patients: options.Patients = None,
    classifier: options.Classifier = "pca-lda",
    components: options.Components = None,
    unknown: options.DetectUnknown = True,
    exposure_s: options.ExposureS = None,
    resample: options.Resample = False,
    laser_nm: LaserNm = None,
    item: Item = None,
    scheduler: options.Scheduler = None,
    crop: options.Crop = None,
    masks: options.Masks = None,
    despike: options.Despike = True,
    smooth: options.Smooth = 9,
    baseline: options.Baseline = "ball",
    normalise: options.Normalise = "area",
    as_json: AsJson = False,
) -> None:
    """Test what train would fit, holding out whole patients, maps or regions.

    Example: ramanscout validate a.wdf b.wdf --labels a.geojson --labels b.geojson
    """
    from ramanscout.formats.outputs import check_output
    from ramanscout.mapping import validation
    from ramanscout.mapping.cohort import map_files, read_labelled

    if figure:
        check_output(figure, [*files, *(labels or ())])
    preprocessing = options.preprocessing_from(crop, masks, despike, smooth, baseline, normalise)
    settings = options.estimator_options(classifier, components, unknown)
    maps = map_files(files, labels, options.image_shapes(labels_size), laser_nm, item, exposure_s)
    labelled = read_labelled(maps, patients, resample, scheduler)
    for text in labelled.notes:
        note(text)
    found = validation.validate(
        labelled, classifier, repeats, seed, preprocessing=preprocessing, **settings
    )
    if figure:
        from ramanscout.report.canvas import save_figure
        from ramanscout.report.chemometric_figures import confusion

        save_figure(figure, confusion(found))
    result = {**found.to_dict(), "notes": labelled.notes}
    emit(result, f"{found.summary()}\n\n{options.RESEARCH_ONLY}", as_json)
