"""What the page can do to labels: name classes, paint, take up clusters, step through spectra."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ramanscout.classify.model import UNKNOWN_NAME
from ramanscout.errors import InputError
from ramanscout.formats.limits import MAX_CLASSES
from ramanscout.formats.tables import number_names
from ramanscout.labels import NO_DATA, UNLABELLED
from ramanscout.mapping.explore import suggest_clusters
from ramanscout.mapping.training import labels_of
from ramanscout.view.actions import action
from ramanscout.view.document import Document
from ramanscout.view.label_store import LabelStore
from ramanscout.view.pictures import Json, class_picture

Pixel = Annotated[int, Field(ge=0, lt=2**31)]
"""Counted row by row."""
MAX_NAME_LENGTH = 80


class Labelling:
    """Classes go by name, so that a second page with an older list cannot paint the wrong one."""

    def __init__(self, document: Callable[[], Document], store: LabelStore) -> None:
        self._document, self.store, self._lock = document, store, threading.RLock()
        self._skipped = np.zeros(len(store.labels), bool)
        self._clusters: NDArray[np.int64] | None = None
        self._typical: list[NDArray[np.intp]] = []

    @contextmanager
    def current(self) -> Iterator[LabelStore]:
        with self._lock:
            self.store.refresh()
            yield self.store

    def counts(self) -> NDArray[np.intp]:
        """Of each class's labelled pixels that have a spectrum."""
        labels = self.store.labels
        kept = labels[(labels >= 0) & (self._document().rows[: len(labels)] >= 0)]
        return np.bincount(kept, minlength=len(self.store.names))

    @action
    def labels(self) -> Json:
        with self.current() as store:
            shown = np.where(store.labels < 0, NO_DATA, store.labels)
            return class_picture(shown, store.names) | {
                "counts": self.counts(),
                "can_undo": bool(store.undos),
                "can_redo": bool(store.redos),
                "n_skipped": int(np.count_nonzero(self._skipped & (store.labels < 0))),
                "revision": store.revision,
                "path": store.path,
                "saved": store.path.exists(),
            }

    @action
    def add_class(self, name: str) -> Json:
        with self.current() as store:
            store.replace(store.labels, _checked((*store.names, name.strip())))
            return self.labels()

    @action
    def rename_class(self, name: str, new_name: str) -> Json:
        with self.current() as store:
            names = list(store.names)
            names[self._index(name)] = new_name.strip()
            store.replace(store.labels, _checked(tuple(names)))
            return self.labels()

    @action
    def remove_class(self, name: str) -> Json:
        with self.current() as store:
            gone, labels = self._index(name), store.labels
            labels = np.where(labels == gone, UNLABELLED, labels - (labels > gone))
            store.replace(labels, store.names[:gone] + store.names[gone + 1 :])
            return self.labels()

    @action
    def paint(self, pixels: list[Pixel], name: str | None) -> Json:
        """No name erases."""
        with self.current() as store:
            labels, chosen = store.labels.copy(), np.array(pixels, np.intp)
            labels[chosen[chosen < len(labels)]] = UNLABELLED if name is None else self._index(name)
            store.replace(labels, store.names)
            return self.labels()

    @action
    def undo(self, redo: bool = False) -> Json:
        with self.current() as store:
            pixels = store.redo() if redo else store.undo()
            return self.labels() | {"changed_pixel": pixels[0] if len(pixels) == 1 else None}

    @action
    def adopt_file_labels(self) -> Json:
        document = self._document()
        labels, _, names = labels_of(document.data, None)
        pixels = document.pixels_of(np.arange(len(labels)))
        return self._fill({name: pixels[labels == label] for label, name in enumerate(names)})

    @action
    def suggest(self, n_clusters: int) -> Json | None:
        document = self._document()
        found = suggest_clusters(document.exploration, n_clusters)
        with self._lock:
            self._clusters = document.image(found.labels, -1).ravel()
            self._typical = [document.pixels_of(rows) for rows in found.examples]
            return self.clusters()

    @action
    def clusters(self) -> Json | None:
        with self._lock:
            if self._clusters is None:
                return None
            names = [f"cluster {number + 1}" for number in range(len(self._typical))]
            shown = np.where(self._clusters < 0, NO_DATA, self._clusters)
            # Greys, so that colour always means a class.
            greys = ["#" + f"{round(it):02X}" * 3 for it in np.linspace(235, 70, len(names))]
            return class_picture(shown, names, greys.__getitem__) | {
                "counts": [len(pixels) for pixels in self._typical],
                "examples": [pixels[0] if len(pixels) else None for pixels in self._typical],
            }

    @action
    def adopt_clusters(self, names: dict[int, str]) -> Json:
        """Give the typical spectra of these clusters these classes, which may be new."""
        with self._lock:
            if not names.keys() <= set(range(len(self._typical))):
                raise InputError("Those clusters are gone. Suggest clusters again.")
            return self._fill({name: self._typical[cluster] for cluster, name in names.items()})

    @action
    def next_to_label(self, skip: Pixel | None = None) -> int | None:
        """An unlabelled pixel that was not skipped: at random, and from each cluster in turn."""
        with self.current() as store:
            if skip is not None and skip < len(self._skipped):
                self._skipped[skip] = True
            order = np.random.default_rng(0).permutation(len(store.labels))
            order = order[self._document().rows[order] >= 0]
            passed = (store.labels[order] >= 0) | self._skipped[order]
            if self._clusters is not None:
                order, passed = _of_least_seen(order, passed, self._clusters[order])
            return None if passed.all() else int(order[passed.argmin()])

    @action
    def forget_skips(self) -> Json:
        with self._lock:
            self._skipped[:] = False
            return self.labels()

    def _fill(self, pixels_by_name: dict[str, NDArray[np.intp]]) -> Json:
        """A wholesale suggestion never overrides a label that is already there."""
        with self.current() as store:
            labels, names = store.labels.copy(), store.names
            for name, pixels in pixels_by_name.items():
                if len(pixels) and name != UNKNOWN_NAME:
                    names = names if name in names else _checked((*names, name))
                    labels[pixels[labels[pixels] < 0]] = names.index(name)
            store.replace(labels, names)
            return self.labels()

    def _index(self, name: str) -> int:
        if name not in self.store.names:
            raise InputError(f"There is no class {name!r} any more. Reload the page.")
        return self.store.names.index(name)


def _of_least_seen(
    order: NDArray[np.int64], passed: NDArray[np.bool_], clusters: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Narrow to the cluster that has had least attention, so that rare classes get their share."""
    waiting = np.unique(clusters[~passed & (clusters >= 0)])
    seen = np.bincount(clusters[passed] + 1, minlength=clusters.max() + 2)[waiting + 1]
    chosen = clusters == (waiting[seen.argmin()] if len(waiting) else NO_DATA)
    return order[chosen], passed[chosen]


def _checked(names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() for name in names):
        raise InputError(f"Give the class a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    if UNKNOWN_NAME in map(str.casefold, names):
        raise InputError(f"'{UNKNOWN_NAME}' is kept for spectra like no class. Use another name.")
    if len(number_names(names)[1]) < len(names):
        raise InputError("There is already a class of that name. Use another.")
    if len(names) > MAX_CLASSES:
        raise InputError(f"There can be at most {MAX_CLASSES} classes. Remove one.")
    return names
