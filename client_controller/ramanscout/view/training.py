"""Training on the labels, validating, and the class image."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ramanscout.classify.model import Model
from ramanscout.classify.recipe import Recipe
from ramanscout.errors import InputError
from ramanscout.formats.class_images import label_names
from ramanscout.formats.model_file import load_model, save_model
from ramanscout.labels import NO_DATA
from ramanscout.mapping.classification import ClassMap, classify_map
from ramanscout.mapping.training import LabelledSet, labelled_set, train
from ramanscout.mapping.validation import Validation, validate
from ramanscout.report.style import class_colour
from ramanscout.report.wording import interval, percent
from ramanscout.view.actions import action
from ramanscout.view.document import Document
from ramanscout.view.labelling import Labelling
from ramanscout.view.pictures import Json, class_picture, value_picture
from ramanscout.view.sidecars import Sidecars
from ramanscout.view.underlay import Underlay


@dataclass
class _Applied:
    model: Model
    path: Path
    document: Document
    revision: int | None = None
    """Of the labels that it was trained on, if that was here."""
    notes: tuple[str, ...] = ()

    @cached_property
    def result(self) -> ClassMap:
        return classify_map(self.model, self.document.data)


class Training:
    """Starts with the model at ``model_path``, or else with the one last trained here."""

    def __init__(
        self,
        document: Callable[[], Document],
        labelling: Labelling,
        underlay: Underlay,
        sidecars: Sidecars,
        model_path: Path | None = None,
    ) -> None:
        self._document, self._labelling, self._underlay = document, labelling, underlay
        self._sidecars, self._lock = sidecars, threading.Lock()
        self._validation: Json | None = None
        self._applied: _Applied | None = None
        if model_path or sidecars.model.exists():
            path = model_path or sidecars.model
            self._applied = _Applied(load_model(path), path, document())

    @property
    def has_model(self) -> bool:
        return self._applied is not None

    @action
    def train(self, kind: str) -> Json:
        with self._lock:
            document, labelled, revision = self._labelled()
            model = train(labelled, Recipe.named(kind, preprocessing=document.preprocessing))
            save_model(model, self._sidecars.model)
            self._applied = _Applied(
                model, self._sidecars.model, document, revision, labelled.notes
            )
        return self.training()

    @action
    def validate(self, kind: str) -> Json:
        with self._lock:
            document, labelled, revision = self._labelled()
            found = validate(labelled, Recipe.named(kind, preprocessing=document.preprocessing))
            self._validation = _validation_table(found) | {"kind": kind, "revision": revision}
        return self.training()

    @action
    def training(self) -> Json:
        model = _model_facts(self._applied) if self._applied else None
        return {"model": model, "validation": self._validation}

    @action
    def class_image(self) -> Json:
        applied = self._required()
        labels = applied.document.image(applied.result.labels, NO_DATA)
        return class_picture(labels, applied.model.class_names)

    @action
    def confidence_image(self) -> Json:
        applied = self._required()
        confidence = np.where(applied.result.labels >= 0, applied.result.confidence, np.nan)
        return value_picture(applied.document.image(confidence, np.nan), "Confidence", (0.5, 1))

    @action
    def save_class_image(self) -> list[Path]:
        """The files that ``classify`` writes, over the aligned image if there is one."""
        from ramanscout.mapping.results import write_class_map

        with self._lock:
            applied, beneath = self._required(), self._underlay.write_aligned()
            found = applied.model, applied.document.data, applied.result
            written = write_class_map(self._sidecars.stem, *found, image=beneath, table=True)
        return [*written, beneath] if beneath else written

    def _required(self) -> _Applied:
        if self._applied is None:
            raise InputError("There is no classifier yet. Label some spectra and train one.")
        return self._applied

    def _labelled(self) -> tuple[Document, LabelledSet, int]:
        """An empty class is refused: training would drop it, and later classes change colour."""
        document = self._document()
        with self._labelling.current() as store:
            counts = self._labelling.counts()
            if np.count_nonzero(counts) < 2:
                raise InputError("Label spectra of at least two classes first, under Label.")
            if not counts.all():
                name = store.names[counts.argmin()]
                raise InputError(f"No spectrum is labelled {name!r}. Label some, or remove it.")
            regions, revision = store.regions(), store.revision
        return document, labelled_set([(document.data, regions)]), revision


def _model_facts(applied: _Applied) -> Json:
    model, result = applied.model, applied.result
    names, counts = label_names(model.class_names), result.counts(len(model.classes))
    return {
        "kind": model.kind,
        "n_training": model.n_training,
        "path": applied.path,
        "revision": applied.revision,
        "notes": applied.notes + result.notes,
        "shares": [
            {"name": name, "colour": class_colour(label), "text": percent(count / counts.sum())}
            for (label, name), count in zip(names.items(), counts, strict=True)
            if label >= 0 or count
        ],
    }


def _validation_table(found: Validation) -> Json:
    def rate(values: np.ndarray) -> Json:
        return {"text": percent(values[0]), "interval": interval(*values[1:])}

    headline = found.headline
    return {
        "held_out": found.unit,
        "n_held_out": found.n_units,
        "n_untested": found.n_untested,
        "accuracy": rate(headline.accuracy),
        "random_accuracy": rate(found.random.accuracy),
        "classes": [
            {
                "name": name,
                "colour": class_colour(label),
                "sensitivity": rate(headline.sensitivity[label]),
                "specificity": rate(headline.specificity[label]),
                "found_as": headline.confusion[label],
            }
            for label, name in enumerate(found.class_names)
        ],
    }
