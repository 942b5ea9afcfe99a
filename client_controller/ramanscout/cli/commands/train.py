from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ramanscout.cli.option_groups import grouped
from ramanscout.cli.output import AsJson, emit
from ramanscout.cli.training_options import LabelledFiles, recipe_options

if TYPE_CHECKING:
    from ramanscout.classify.recipe import Recipe


@grouped(source=LabelledFiles, recipe=recipe_options)
def train(
    source: LabelledFiles,
    recipe: "Recipe",
    out: Annotated[Path, typer.Option(help="The model file to write.")] = Path("model.h5"),
    figures: Annotated[
        Path | None, typer.Option(help="Folder for the LDA plane, class means and loadings.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a classifier on labelled spectra, or on maps with some pixels labelled.

    Example: ramanscout train a.wdf b.wdf --labels a.geojson --labels b.geojson --out model.h5
    """
    import numpy as np

    from ramanscout.formats.model_file import save_model
    from ramanscout.formats.outputs import check_output
    from ramanscout.mapping import training
    from ramanscout.report.wording import percent

    check_output(out, source.paths)
    labelled = source.read()
    model = training.train(labelled, recipe)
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
