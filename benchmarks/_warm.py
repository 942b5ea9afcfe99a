"""Importing this loads a scan's compiled kernels, so that processes forked later start at once."""

import numpy as np

from ramanscout.sampling.registry import make_sampler
from ramanscout.virtual.training import particle_model

_model = particle_model()
_model.reader()(np.tile(_model.class_counts[0], (2, 1)))
_sampler = make_sampler("slads", shape=(8, 8), n_classes=2)
while not _sampler.exhausted:
    _sampler.tell(_sampler.ask(), 0)
