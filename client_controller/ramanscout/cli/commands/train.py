from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.output import AsJson, emit, note


def train(
    files: options.Files,
    out: Annotated[Path, typer.Option(help="The model file to write.")] = Path("model.h5"),
    figures: Annotated[
        Path | None, typer.Option(help="Folder for the LDA plane, class means and loadings.")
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
    """Fit a classifier on labelled spectra, or on maps with some pixels labelled.

    Example: ramanscout train a.wdf b.wdf --labels a.geojson --labels b.geojson --out model.h5
    """
    import numpy as np

    from ramanscout.formats.model_file import save_model
    from ramanscout.formats.outputs import check_output
    from ramanscout.mapping import training
    from ramanscout.mapping.cohort import map_files, read_labelled
    from ramanscout.report.wording import percent

    check_output(out, [*files, *(labels or ())])
    preprocessing = options.preprocessing_from(crop, masks, despike, smooth, baseline, normalise)
    settings = options.estimator_options(classifier, components, unknown)
    maps = map_files(files, labels, options.image_shapes(labels_size), laser_nm, item, exposure_s)
    labelled = read_labelled(maps, patients, resample, scheduler)
    for text in labelled.notes:
        note(text)
    model = training.train(labelled, classifier, preprocessing=preprocessing, **settings)
    save_model(model, out)
    written = [out]
    if figures:
        from ramanscout.mapping.results import write_model_figures

        written += write_model_figures(figures, model, labelled)
    counts = dict(zip(labelled.class_names, np.bincount(labelled.labels).tolist(), strict=True))
    n_left_out = len(labelled.labels) - model.n_training
    result = {
        "classifier": model.kind, "class_names": model.class_names, "n_labelled": counts,
        "n_training": model.n_training, "n_left_out": n_left_out, "error": model.error,
        "gives_shares": model.gives_shares, "parameters": model.parameters,
        "exposure_s": model.exposure_s, "notes": labelled.notes, "files": written,
    }  # fmt: skip
    lines = [
        f"Trained {model.kind} on " + ", ".join(f"{n} {name}" for name, n in counts.items()) + ".",
        *[f"Left out {n_left_out} saturated, empty or non-finite spectra."] * (n_left_out > 0),
        f"Error in tuning: {percent(model.error)}. For a figure to quote, run validate.",
        "The classes mix linearly, so edges get shares."
        if model.gives_shares
        else "The classes are not pure or do not mix linearly, so the model gives no shares.",
        f"Wrote {', '.join(map(str, written))}",
    ]
    emit(result, "\n".join(lines), as_json)
