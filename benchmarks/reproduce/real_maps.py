"""Both papers' methods on public Raman maps, where those are present."""

from collections.abc import Iterator

import ramanscout as rs
from benchmarks.harness import Skipped, data
from benchmarks.reproduce.exhibits import Exhibit, Source
from benchmarks.reproduce.tissue_mapping import component_panels
from ramanscout.classify.recipe import Recipe
from ramanscout.formats.grids import to_image
from ramanscout.labels import NO_DATA
from ramanscout.mapping.classification import classify_map
from ramanscout.mapping.training import labelled_set, train
from ramanscout.mapping.validation import validate
from ramanscout.report import chemometric_figures, scan_figures
from ramanscout.sampling.rehearsal import rehearse, sampler_for

CARTILAGE = "A section of cartilage (chondro); its publisher's labels are a cluster analysis."


def exhibits() -> Iterator[Exhibit]:
    try:
        folder = data() / "maps"
    except Skipped as reason:
        yield Exhibit("Both papers, on real maps", Source.SKIPPED, f"This {reason}.")
        return
    cartilage = rs.read(folder / "chondro.npz")
    yield Exhibit("Like tissue Fig. 2", Source.REAL, CARTILAGE, component_panels(cartilage))
    yield _classes(cartilage)
    yield _sampling(rs.read(folder / "emulsion.npz"))


def _classes(cartilage: rs.Spectra) -> Exhibit:
    labelled = labelled_set([(cartilage, None)])
    model, found = train(labelled, Recipe.pca_lda()), validate(labelled, Recipe.pca_lda())
    labels = to_image(cartilage, classify_map(model, cartilage).labels, NO_DATA)
    image = chemometric_figures.class_image(
        labels,
        model.class_names,
        cartilage.pixel_size_um,
        to_image(cartilage, cartilage.labels, -1),
    )
    rows = [
        ("Agreement, 200 random thirds", f"{found.random.accuracy[0]:.1%}", "97.7%, other tissue"),
        (f"Agreement, {found.unit} held out", f"{found.headline.accuracy[0]:.1%}", ""),
    ]
    panels = {"Classes": image, "Confusion": chemometric_figures.confusion(found)}
    return Exhibit("Like tissue Fig. 6 and Table 2", Source.REAL, CARTILAGE, panels, rows)


def _sampling(emulsion: rs.Spectra) -> Exhibit:
    truth, curves, rows = to_image(emulsion, emulsion.labels, NO_DATA), {}, []
    for name in ("slads", "random", "scout"):
        run = rehearse(sampler_for(name, truth), truth, until=0.35, looks_every=0.01)
        curves[name] = run.points / truth.size, run.errors
        rows.append((name, *(f"{run.errors[look]:.1%}" for look in (14, -1))))
    names = [f"cluster {label + 1}" for label in range(truth.max() + 1)]
    panels = {
        "Full raster": scan_figures.class_map(truth, names, emulsion.pixel_size_um),
        "Error": scan_figures.error_against_share(curves),
    }
    text = (
        f"A map of an emulsion, {truth.shape[0]} x {truth.shape[1]} pixels, model-labelled by "
        "k-means. Far more of it is edge than of the paper's powder, so every sampler errs more."
    )
    header = ("Sampler", "Wrong at 15%", "At 35%")
    return Exhibit("Like sampling Fig. 4", Source.REAL, text, panels, rows, header)
