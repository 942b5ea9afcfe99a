from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.option_groups import grouped
from ramanscout.cli.output import AsJson, emit
from ramanscout.cli.training_options import LabelledFiles, recipe_options

if TYPE_CHECKING:
    from ramanscout.classify.recipe import Recipe


@grouped(source=LabelledFiles, recipe=recipe_options)
def validate(
    source: LabelledFiles,
    recipe: "Recipe",
    repeats: Annotated[int, typer.Option(help="Random one-third hold-outs.")] = 200,
    seed: Annotated[int, typer.Option(min=0, help="For the random hold-outs.")] = 0,
    figure: Annotated[
        Path | None, typer.Option(help="A PNG file for the confusion matrix.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test what train would fit, holding out whole patients, maps or regions.

    Example: ramanscout validate a.wdf b.wdf --labels a.geojson --labels b.geojson
    """
    from ramanscout.formats.outputs import check_output
    from ramanscout.mapping import validation

    if figure:
        check_output(figure, source.paths)
    labelled = source.read()
    found = validation.validate(labelled, recipe, repeats, seed)
    if figure:
        from ramanscout.report.canvas import save_figure
        from ramanscout.report.chemometric_figures import confusion

        save_figure(figure, confusion(found))
    result = {**found.to_dict(), "notes": labelled.notes}
    emit(result, f"{found.summary()}\n\n{options.RESEARCH_ONLY}", as_json)
